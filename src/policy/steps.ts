import type { Action } from "../core/action.ts";
import { isGlob } from "./glob.ts";
import { followLinks } from "./links.ts";
import { folderOf, locate, nameOf, type Site } from "./site.ts";
import { type Step, stopsAtLink, type Touch } from "./step.ts";
import { isKnown } from "./words.ts";

/** The shell parser and the command rules, which a file tool never loads. */
export const shell = (): typeof import("./shell/read.ts") => require("./shell/read.ts");

/** Following a link costs system calls, so only this many paths of an action are followed. */
const MAX_FOLLOWED = 64;
const MAX_ARGUMENTS = 10_000;

/** The texts among a tool's arguments, at any depth, that look like paths. */
function pathsAmong(input: unknown): string[] {
  const values = [input];
  for (let at = 0; at < values.length && values.length < MAX_ARGUMENTS; at++) {
    const value = values[at];
    if (typeof value === "object" && value !== null) values.push(...Object.values(value).slice(0, MAX_ARGUMENTS));
  }
  return values
    .filter((value) => typeof value === "string")
    .filter(
      (text) => text.length < 4096 && /^(?:[/~.]|[A-Za-z]:[\\/]|file:|\S+\/\S+$)/.test(text) && !text.includes("\n"),
    )
    .map((text) => text.replace(/^file:\/\/(?:\/(?=[A-Za-z]:))?/, ""));
}

function plainSteps(action: Action, site: Site): Step[] {
  const onPaths = (paths: string[], touch: Omit<Touch, "path">): Step[] =>
    paths.map((text) => ({
      text,
      cwd: site.cwd,
      byTool: true,
      touches: [{ ...touch, path: locate(text, site.cwd, site) }],
    }));
  switch (action.kind) {
    case "run":
      return shell().readSteps(action.command, action.language, site);
    case "read": {
      const { access, query } = action;
      return onPaths(action.paths, { kind: access === "list" ? "list" : "read", tree: access === "search", query });
    }
    case "write":
      return onPaths(action.paths, { kind: "write", change: action.change });
    case "permission":
      return [];
    default:
      return action.kind === "other" && action.passive ? [] : onPaths(pathsAmong(action.args), { kind: "mention" });
  }
}

function linked(touch: Touch, site: Site): Touch[] {
  const { path } = touch;
  if (!isKnown(path) || path.startsWith("/dev/") || path.startsWith("/proc/")) return [touch];
  const real =
    isGlob(nameOf(path)) || stopsAtLink(touch)
      ? `${followLinks(folderOf(path), site)}/${nameOf(path)}`
      : followLinks(path, site);
  return real === path ? [touch] : [touch, { ...touch, path: real }];
}

/** What an action would do, step by step. A path that leads through a link is there under both its names. */
export function stepsOf(action: Action, site: Site): Step[] {
  const steps = plainSteps(action, site);
  let followed = 0;
  for (const step of steps) {
    if (step.remote || step.touches.length === 0 || followed >= MAX_FOLLOWED) continue;
    step.touches = step.touches.flatMap((touch) => (followed++ < MAX_FOLLOWED ? linked(touch, site) : touch));
  }
  return steps;
}
