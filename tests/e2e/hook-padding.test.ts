import { expect, test } from "bun:test";
import { faults, PROTOCOLS } from "../support/gateway.ts";
import { guarded } from "../support/guarded.ts";

const mcpCall = (home, Arguments) => home.payload("call_mcp_tool", { ServerName: "db", ToolName: "query", Arguments });

test.each(PROTOCOLS)("on %s, many arguments don't hide the last from the gateway", async (protocol) => {
  const { home } = await guarded(protocol);
  const call = mcpCall(home, { padding: Array(5_000).fill("x"), sql: "forbidden" });
  expect((await home.hook("pre", call)).decision).toBe("deny");
});

test.each(PROTOCOLS)("on %s, arguments too deep to send are an ask, never a silent allow", async (protocol) => {
  const { home } = await guarded(protocol);
  const deep = `${"[".repeat(500_000)}${"]".repeat(500_000)}`;
  const stdin = JSON.stringify(mcpCall(home, { padding: "DEEP", sql: "forbidden" })).replace('"DEEP"', deep);
  expect(await home.hook("pre", stdin)).toMatchObject({ code: 0, decision: "force_ask" });
  expect(home.journal().at(-1)).toMatchObject({ tool: "call_mcp_tool", cause: "crash" });
});

test.each(PROTOCOLS)("on %s, nesting that would crash the gateway's parser is an ask", async (protocol) => {
  const { home, gateway } = await guarded(protocol);
  gateway.fault(faults.status(500), { when: ({ text }) => text.includes("[".repeat(1_000)) });
  const nested = (depth) => JSON.parse(`${"[".repeat(depth)}${"]".repeat(depth)}`);
  expect((await home.hook("pre", mcpCall(home, { padding: nested(80), sql: "forbidden" }))).decision).toBe("deny");
  expect(await home.hook("pre", mcpCall(home, { padding: nested(1_000), sql: "forbidden" }))).toMatchObject({
    reply: { decision: "force_ask", reason: expect.stringContaining("100 levels") },
  });
});

test("an ambiguous MCP name does not multiply large arguments without limit", async () => {
  const { home, gateway } = await guarded("pretool");
  const call = home.payload(`mcp_${"a_".repeat(30)}b`, { text: "x".repeat(1_000_000) });
  expect((await home.hook("pre", call)).reply).toEqual({
    decision: "force_ask",
    reason: expect.stringContaining("16 MiB"),
  });
  expect(gateway.judged).toEqual([]);
});

test.each(PROTOCOLS)("on %s, arguments in an unexpected place are judged all the same", async (protocol) => {
  const { home } = await guarded(protocol);
  const mcp = { ServerName: "db", ToolName: "query" };
  for (const [tool, args, extra] of [
    ["view_file", { FilePath: "/w/forbidden" }],
    ["list_dir", { Directory: "/w/forbidden" }],
    ["grep_search", { Query: "x" }, { cwd: "/w/forbidden" }],
    ["sed_file", { ScriptFile: "/w/edit.sed", TargetFile: "/w/forbidden" }],
    ["call_mcp_tool", { ...mcp, Parameters: { sql: "forbidden" } }],
  ]) {
    expect([tool, (await home.hook("pre", home.payload(tool, args, extra))).decision]).toEqual([tool, "deny"]);
  }
});
