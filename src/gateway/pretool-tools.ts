import type { Action, McpTarget } from "../core/action.ts";
import { redact } from "../journal/redact.ts";
import type { ToolData } from "./protocol.ts";

/** The tools that a gateway can say it has no policy for. */
export const FILE_TOOLS: readonly string[] = ["Read", "Write", "Edit"];

const fileTool = (name: string) => (path: string) => ({
  tool_name: name,
  command: path,
  metadata: { file_path: path },
});

function serverConfig({ config }: McpTarget): McpTarget["config"] {
  // Redacted as one line, so that a secret is known by the option before it.
  const args = config?.args?.length ? redact(config.args.join(" \0")).split(/ ?\0/) : config?.args;
  return config && { ...config, args };
}

/** An action in the only shapes that the server evaluates, one for each thing that it may touch. */
export function evaluatedForms(action: Action): ToolData[] {
  switch (action.kind) {
    case "run":
      // The server needs a cwd, and allows whatever lacks one.
      return [{ tool_name: "Bash", command: action.command, metadata: { cwd: action.cwd ?? "." } }];
    case "read":
      return (action.paths.length > 0 ? action.paths : [action.cwd ?? "."]).map(fileTool("Read"));
    case "write":
      return action.paths.map(fileTool(action.edit ? "Edit" : "Write"));
    case "mcp":
      return action.targets.map((target) => ({
        tool_name: `mcp__${target.server}__${target.tool}`,
        command: JSON.stringify(action.input),
        metadata: {
          mcp_server: target.server,
          mcp_tool: target.tool,
          tool_input: action.input,
          mcp_server_config: serverConfig(target),
        },
      }));
    default:
      return [];
  }
}
