// The half of the stand-in agy that loads hooks.json and runs hooks. It shares no code with the product.
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { execute } from "./process.ts";

const TOOL_EVENTS = ["PreToolUse", "PostToolUse"];
const FLAT_EVENTS = ["PreInvocation", "PostInvocation", "SessionStart", "Stop"];
const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

function demand(condition) {
  if (!condition) throw new Error("agy drops this file");
}

function actionsOf(group) {
  demand(isObject(group) && typeof (group.enabled ?? true) === "boolean");
  return [...TOOL_EVENTS, ...FLAT_EVENTS].flatMap((event) =>
    (group[event] ?? []).flatMap((entry) => {
      const wrapped = TOOL_EVENTS.includes(event);
      demand(isObject(entry) && (wrapped ? typeof (entry.matcher ?? "") === "string" : !entry.hooks));
      return (wrapped ? (entry.hooks ?? []) : [entry]).map(({ command, timeout = 30 }) => {
        demand(typeof command === "string" && Number.isInteger(timeout));
        return { event, matcher: entry.matcher, command, timeout };
      });
    }),
  );
}

/** The groups in one hooks.json. One bad group, a comment or a byte-order mark drops them all, in silence. */
function loadHooksFile(source) {
  try {
    const json = JSON.parse(readFileSync(source, "utf8"));
    demand(isObject(json));
    return Object.entries(json).map(([name, group]) => ({
      name,
      source,
      actions: actionsOf(group),
      enabled: group.enabled ?? true,
    }));
  } catch {
    return [];
  }
}

/** The global groups and the workspaces'. A workspace group that is switched off takes its namesakes with it. */
export function loadHooks(home, workspaces = []) {
  const files = new Set([join(home, ".gemini/config/hooks.json")]);
  for (let folder of workspaces) {
    for (let previous; folder !== previous; previous = folder, folder = dirname(folder)) {
      for (const name of [".agents", ".agent", "_agents", "_agent"]) files.add(join(folder, name, "hooks.json"));
    }
  }
  const groups = [...files].filter(existsSync).flatMap(loadHooksFile);
  const off = groups.filter((group) => !group.enabled).map((group) => group.name);
  return groups.map((group) => ({ ...group, enabled: !off.includes(group.name) }));
}

function splitWords(command) {
  const words = command.match(/(?:'[^']*'|\\.|[^\s'\\])+/g);
  return words.map((word) => word.replace(/'([^']*)'|\\(.)/g, "$1$2"));
}

function interpret(event, { code, stdout }) {
  if (code !== 0) return { outcome: "failed" };
  if (stdout === "") return { outcome: "silent" };
  try {
    const { decision, reason, ...rest } = JSON.parse(stdout);
    if (event === "PreInvocation" && rest.terminationBehavior === "terminate") {
      return { outcome: "terminate", reason: rest.injectSteps[0].errorMessage.userMessage };
    }
    const known = event === "PreToolUse" && ["deny", "force_ask", "ask", "allow"].includes(decision);
    return known && Object.keys(rest).length === 0 ? { outcome: decision, reason } : { outcome: "failed" };
  } catch {
    return { outcome: "failed" };
  }
}

/**
 * Runs an event's hooks in turn, as agy does. The outcome is `silent`, a decision, `terminate`, or `failed`, which
 * blocks a tool just as a denial does. `shell: false` runs them as the JetBrains and Zed server does.
 */
export async function fire(groups, event, payload, { env, shell = true }) {
  const stdin = typeof payload === "string" ? payload : JSON.stringify(payload);
  const matches = ({ matcher }) => !matcher || matcher === "*" || new RegExp(matcher).test(payload.toolCall?.name);
  let last = { outcome: "silent", ran: 0 };
  for (const { source, actions, enabled } of groups) {
    for (const { command, timeout } of actions.filter((a) => enabled && a.event === event && matches(a))) {
      const wrapper = process.platform === "win32" ? ["cmd", "/c"] : ["/bin/sh", "-c"];
      const result = await execute(shell ? [...wrapper, command] : splitWords(command), {
        stdin,
        cwd: dirname(source),
        env: { ...env, ANTIGRAVITY_CONVERSATION_ID: payload.conversationId ?? "conversation-from-env" },
        timeout: timeout * 1000,
        killSignal: "SIGKILL",
      });
      const heard = interpret(event, result);
      last = { ...last, ...(heard.outcome !== "silent" && heard), ran: last.ran + 1, stderr: result.stderr };
      if (["deny", "failed", "terminate"].includes(heard.outcome)) return last;
    }
  }
  return last;
}

/** Fires an event at whatever is installed in a scratch home. */
export function agyFires(home, event, payload, options = {}) {
  const groups = loadHooks(home.dir, [home.workspace]);
  return fire(groups, event, payload, { ...options, env: { ...home.env, ...options.env } });
}
