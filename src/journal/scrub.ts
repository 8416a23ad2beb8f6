import type { Action, Call } from "../core/action.ts";
import { isObject } from "../core/json.ts";
import { shorten } from "../core/text.ts";
import { redact, redactField } from "./redact.ts";

/** The longest command, prompt or error that is reported. */
export const MAX_REPORTED = 8_192;

const MAX_STRING = 512;
const MAX_VALUES = 200;

// Far enough past any cut that a secret which straddles it is still seen whole.
const REDACTION_WINDOW = 64 * 1024;

/** Text that is fit to keep or report: redacted first, so that the cut can't leave half a secret. */
export function scrubText(text: string, limit: number): string {
  return shorten(redact(shorten(text, 4 * REDACTION_WINDOW)), limit);
}

/** Arguments with each long string cut, since it may be a file's body, and with at most `maxValues` values. */
export function abridge(args: unknown, maxValues = Infinity, treat = (_name: string, text: string) => text): unknown {
  let left = maxValues;
  const walk = (name: string, value: unknown): unknown => {
    if (left-- <= 0) return "…";
    if (typeof value === "string") {
      const text = treat(name, value.slice(0, REDACTION_WINDOW));
      return text.length > MAX_STRING ? `${text.slice(0, MAX_STRING).toWellFormed()}…` : text;
    }
    if (Array.isArray(value)) return value.slice(0, left + 1).map((item) => walk(name, item));
    if (!isObject(value)) return value;
    const fields = Object.entries(value).slice(0, left + 1);
    return Object.fromEntries(fields.map(([key, field]) => [shorten(key, MAX_STRING), walk(key, field)]));
  };
  return walk("", args);
}

const scrubArguments = (args: unknown) => abridge(args, MAX_VALUES, redactField) as Record<string, unknown>;

function scrubAction(action: Action, limit: number): Action {
  const text = (value: string) => scrubText(value, limit);
  const args = {};
  switch (action.kind) {
    case "run":
      return { ...action, args, command: text(action.command) };
    case "read":
      return { ...action, args, paths: action.paths.map(text), query: action.query && text(action.query) };
    case "write": {
      const edit = action.edit && { ...action.edit, instruction: text(action.edit.instruction) };
      return { ...action, args, paths: action.paths.map(text), change: {}, edit };
    }
    case "mcp": {
      const targets = action.targets.map(({ server, tool }) => ({ server, tool }));
      return { ...action, args: scrubArguments(action.args), targets, input: scrubArguments(action.input) };
    }
    case "permission":
      return { ...action, args, target: text(action.target), reason: text(action.reason) };
    case "other":
      return { ...action, args: scrubArguments(action.args) };
    case "unreadable":
      return { ...action, args };
  }
}

/** A call that is fit to keep and to report: redacted, of bounded size, and without any file's body. */
export function scrubCall(call: Call): Call {
  return { ...call, action: scrubAction(call.action, MAX_REPORTED) };
}

/** What an action is about, redacted and at most `limit` long: its command, paths or arguments. */
export function subjectOf(raw: Action, limit: number): string {
  const action = scrubAction(raw, limit);
  if (action.kind === "run") return action.command;
  if (action.kind === "permission") return shorten(`${action.request}: ${action.target}`, limit);
  if (action.kind === "unreadable") return "";
  return shorten("paths" in action ? action.paths.join(" ") : JSON.stringify(action.args), limit);
}
