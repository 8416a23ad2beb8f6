import { expect, test } from "bun:test";
import { PROTOCOLS } from "../support/gateway.ts";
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
