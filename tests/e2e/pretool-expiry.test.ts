import { expect, test } from "bun:test";
import { join } from "node:path";
import { faults } from "../support/gateway.ts";
import { filesBelow, guarded } from "../support/guarded.ts";

/** Lets time pass, by moving back every time that is remembered about gateways. */
function wait(home, seconds) {
  for (const file of filesBelow(join(home.paths.state, "gateway"))) {
    const earlier = home.read(file).replace(/\b\d{13}\b/g, (ms) => ms - seconds * 1000);
    home.write(file, earlier);
  }
}

test("tools_to_check holds for 300 s, and an answer without the list does not renew it", async () => {
  const { home, gateway } = await guarded("pretool", { extras: { tools_to_check: [] } });
  const read = async () => (await home.pre(home.payload("read_file", { Path: "/w/forbidden" }))).outcome;
  gateway.extras = {};
  wait(home, 280);
  await home.pre("ls");
  expect(await read()).toBe("silent");
  wait(home, 21);
  expect([await read(), await read()]).toEqual(["deny", "deny"]);
  gateway.extras = { tools_to_check: [] };
  expect([await read(), await read()]).toEqual(["deny", "silent"]);
});

test("a hold lapses after 4 hours", async () => {
  const { home, gateway } = await guarded("pretool");
  for (const [seconds, outcome] of [
    [4 * 3600 - 60, "silent"],
    [4 * 3600 + 1, "deny"],
  ]) {
    await home.pre("deploy needs-approval");
    gateway.approvals.at(-1).decision = "allow";
    wait(home, seconds);
    expect((await home.pre("deploy needs-approval")).outcome).toBe(outcome);
  }
  expect(gateway.approvals).toHaveLength(3);
});

test("fail-closed never expires", async () => {
  const { home, gateway } = await guarded("pretool", { extras: { policy_check_failure_action: "block" } });
  wait(home, 365 * 86_400);
  gateway.fault(faults.status(500));
  expect((await home.pre("ls")).outcome).toBe("deny");
});
