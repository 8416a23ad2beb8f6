import { expect, test } from "bun:test";
import { join } from "node:path";
import { digest } from "../../src/core/digest.ts";
import { faults, PROTOCOLS } from "../support/gateway.ts";
import { guarded } from "../support/guarded.ts";
import { until } from "../support/process.ts";

const DEPLOY = "deploy needs-approval";

test("a hold tells the model to repeat; the repeat polls until a person allows it, once", async () => {
  const { home, gateway } = await guarded("pretool");
  const call = (id) => {
    const args = { CommandLine: DEPLOY, toolSummary: `Try ${id}`, toolAction: id };
    return home.payload(null, null, { toolCall: { name: "run_command", args, id } });
  };
  expect(await home.pre(call("first"))).toMatchObject({ outcome: "deny", reason: expect.stringMatching(/repeat/i) });
  await home.killRelay();

  const repeat = home.pre(call("second"));
  await until(() => gateway.approvals[0].polls > 0);
  gateway.approvals[0].decision = "allow";
  expect((await repeat).outcome).toBe("silent");
  expect(gateway.judged).toHaveLength(1);

  expect((await home.pre(call("third"))).outcome).toBe("deny");
  expect(gateway.approvals).toHaveLength(2);
});

test("holds in several conversations are settled each by its own answer", async () => {
  const { home, gateway } = await guarded("pretool");
  const calls = ["a", "b", "c"].flatMap((conversationId) =>
    [1, 2].map((n) => home.command(`${DEPLOY} ${n}`, { conversationId })),
  );
  await Promise.all(calls.map((call) => home.pre(call)));
  const approved = (conversation, command) => (conversation === "b") === command.endsWith("1");
  for (const approval of gateway.approvals) {
    approval.decision = approved(approval.call.body.conversation_id, approval.call.command) ? "ALLOW" : "deny";
  }
  const results = await Promise.all(calls.map((call) => home.pre(call)));
  expect(results.map(({ outcome }) => outcome)).toEqual(["deny", "silent", "silent", "deny", "deny", "silent"]);
  expect(gateway.approvals).toHaveLength(6);
});

test("an approval releases only the identical call", async () => {
  const { home, gateway } = await guarded("pretool");
  const args = { Path: "/w/needs-approval.txt", Content: "one" };
  await home.pre(home.payload("write_file", args));
  gateway.approvals[0].decision = "allow";
  for (const other of [
    home.payload("write_file", { ...args, Content: "two" }),
    home.payload("edit_file", args),
    home.payload("write_file", args, { conversationId: "another" }),
    home.payload("write_file", args, { cwd: "/elsewhere" }),
  ]) {
    expect((await home.pre(other)).outcome).toBe("deny");
  }
  expect(gateway.approvals).toMatchObject([{ polls: 0 }, {}, {}, {}, {}]);
  const reordered = { Content: args.Content, Path: args.Path };
  expect((await home.pre(home.payload("write_file", reordered))).outcome).toBe("silent");
});

test("two repeats at once share one approval between them", async () => {
  const { home, gateway } = await guarded("pretool");
  await home.pre(DEPLOY);
  gateway.approvals[0].decision = "allow";
  gateway.fault(faults.delay(1000), { route: "approval" });
  const results = await Promise.all([home.pre(DEPLOY), home.pre(DEPLOY)]);
  expect(results.map(({ outcome }) => outcome).sort()).toEqual(["deny", "silent"]);
});

test("a failed poll is pending, never an allow", async () => {
  const { home, gateway } = await guarded("pretool");
  await home.pre(DEPLOY);
  gateway.approvals[0].decision = "deny";
  gateway.fault(faults.status(500, { decision: "allow" }), { route: "approval", times: 1 });
  gateway.fault(faults.html, { route: "approval", times: 1 });
  expect((await home.pre(DEPLOY)).outcome).toBe("deny");
  expect(gateway.approvals).toMatchObject([{ polls: 1 }]);
});

test.each(PROTOCOLS)("approval_required never runs a tool on %s, even without its ids", async (protocol) => {
  const { home, gateway } = await guarded(protocol);
  expect((await home.pre(DEPLOY)).outcome).toBe("deny");
  for (const approvalCheck of [undefined, "soon"]) {
    gateway.fault(faults.answer({ decision: "Approval_Required", approvalCheck }), { times: 1, route: protocol });
    expect((await home.pre(`echo ${approvalCheck}`)).outcome).toBe("deny");
  }
});

test("a slow repeat can't spend an old approval on a new hold", async () => {
  const { home, gateway } = await guarded("pretool");
  await home.pre(DEPLOY);
  gateway.approvals[0].decision = "allow";
  const gate = Promise.withResolvers();
  gateway.fault(({ proceed }) => gate.promise.then(proceed), { route: "approval", times: 1 });
  const slow = home.pre(DEPLOY);
  await until(() => gateway.requestsTo("approval").length === 1);
  expect((await home.pre(DEPLOY)).outcome).toBe("silent");
  expect((await home.pre(DEPLOY)).outcome).toBe("deny");
  gate.resolve();
  expect((await slow).outcome).toBe("deny");

  gateway.approvals[1].decision = "allow";
  expect((await home.pre(DEPLOY)).outcome).toBe("silent");
});

test("a repeat that can't reach the gateway says so, in the journal too", async () => {
  const { home, gateway } = await guarded("pretool");
  await home.pre(DEPLOY);
  home.write(join(home.paths.state, "gateway", digest(gateway.url), "timeouts"), "...");
  expect(await home.pre(DEPLOY)).toMatchObject({
    outcome: "deny",
    reason: expect.stringMatching(/pending.*timed out/),
  });
  expect(home.lastEntry().cause).toBe("paused");
});
