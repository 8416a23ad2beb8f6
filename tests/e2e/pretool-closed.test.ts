import { describe, expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { faults, startGateway } from "../support/gateway.ts";
import { guarded } from "../support/guarded.ts";
import { until } from "../support/process.ts";

const closed = () => guarded("pretool", { extras: { policy_check_failure_action: "block" } });

describe("fail-closed", () => {
  test("denies every failure with its cause, across restarts", async () => {
    const { home, gateway } = await closed();
    for (const [fault, cause, words] of [
      [faults.status(401), "key-rejected", /rejected.*key|key.*rejected/],
      [faults.status(500), "http-error", /500/],
      [faults.status(413), "too-large", /large/],
      [faults.status(404), "no-route", /./],
      [faults.html, "bad-answer", /./],
      [faults.reset, "connection", /./],
    ]) {
      const mend = gateway.fault(fault);
      await home.killRelay();
      expect(await home.pre("ls")).toMatchObject({ outcome: "deny", reason: expect.stringMatching(words) });
      expect(home.lastEntry()).toMatchObject({ decision: "deny", cause });
      mend();
    }
    expect((await home.pre("ls")).outcome).toBe("silent");
  });

  test("holds through answers that leave it out or garble it, until one says allow", async () => {
    const { home, gateway } = await closed();
    for (const [action, outcome] of [
      [undefined, "deny"],
      ["sometimes", "deny"],
      [null, "deny"],
      ["allow", "silent"],
      ["block", "deny"],
    ]) {
      gateway.extras = { policy_check_failure_action: action };
      await home.pre("ls");
      gateway.fault(faults.html, { times: 1, route: "pretool" });
      expect([action, (await home.pre("ls")).outcome]).toEqual([action, outcome]);
    }
  });

  test("outlives the key and the config, but belongs to its gateway", async () => {
    const { home, gateway } = await closed();
    gateway.stop();
    home.connect(gateway.url, "another-key");
    expect((await home.pre("ls")).outcome).toBe("deny");
    home.write(home.paths.config, { gateway_url: gateway.url });
    expect(await home.pre("ls")).toMatchObject({ outcome: "deny", reason: expect.stringMatching(/key/) });
    expect(home.lastEntry().cause).toBe("no-key");
    home.write(home.paths.config, "{ torn");
    expect((await home.pre("ls")).outcome).toBe("deny");
    rmSync(home.paths.config);
    expect((await home.pre("ls")).outcome).toBe("deny");

    const other = await startGateway();
    other.stop();
    home.connect(other.url);
    expect((await home.pre("ls")).outcome).toBe("silent");
  });

  test("is not undone by variables once the key is lost", async () => {
    const { home, gateway } = await closed();
    const lenient = await startGateway();
    home.write(home.paths.config, "{}");
    for (const url of [gateway.url, lenient.url]) {
      const env = { UNBOUND_API_KEY: "junk", UNBOUND_GATEWAY_URL: url };
      expect((await home.hook("pre", home.command("ls"), { env })).decision).toBe("deny");
    }
    expect(lenient.requests).toEqual([]);
  });

  test("stops a prompt that could not be checked", async () => {
    const { home, gateway } = await closed();
    gateway.stop();
    expect((await home.prompt("hello")).outcome).toBe("terminate");
  });
});

describe("the admin hears", () => {
  test.each([
    ["allow", "bypassed_due_to_failure"],
    ["block", "blocked_due_to_failure"],
  ])("of calls that an outage made us %s, once it is over", async (action, category) => {
    const { home, gateway } = await guarded("pretool", { extras: { policy_check_failure_action: action } });
    gateway.stop();
    for (let call = 0; call < 12; call++) await home.pre(`curl https://me:hunter2-secret@example.test/${call}`);
    await home.killRelay();
    await gateway.start();
    await home.pre("ls");
    const report = await until(() => gateway.errors[0] && gateway.requestsTo("errors")[0]);
    expect(report.body.hook_source).toBe("antigravity");
    expect(report.body.errors[0]).toEqual({ category, message: expect.any(String), timestamp: expect.any(String) });
    expect(report.text).not.toContain("hunter2-secret");
  });

  test("of a turn that ran while the config was broken, once it is mended", async () => {
    const { home, gateway } = await guarded("pretool");
    home.write(home.paths.config, "{ torn");
    await home.post("make release");
    await home.stop("ship it");
    home.connect(gateway.url);
    expect((await until(() => gateway.delivered[0])).command).toBe("make release");
  });

  test("of calls that a local rule stopped", async () => {
    const { home, gateway } = await guarded("pretool");
    await home.pre("rm -rf /");
    expect((await until(() => gateway.errors[0])).message).toContain(home.lastEntry().rule);
    expect(gateway.judged).toEqual([]);
  });

  test("nothing on a route that the other protocol lacks", async () => {
    const { home, gateway } = await guarded("antigravity");
    await home.pre("rm -rf /");
    await home.post("ls");
    await until(() => gateway.delivered.length === 1 && home.spooled().length === 0);
    expect(gateway.requestsTo("errors")).toEqual([]);
  });
});
