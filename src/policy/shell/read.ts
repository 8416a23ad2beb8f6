import type { Site } from "../site.ts";
import type { Step } from "../step.ts";
import { readCode } from "./code.ts";
import { invoke } from "./invoke.ts";
import { MAX_PIECES, type Reading, Scope, WORK_PER_CHARACTER } from "./scope.ts";
import { Walker } from "./walk.ts";
import { readWindows } from "./windows.ts";

export { stepFindings } from "../rules/commands.ts";

/** The work that even the shortest command may take. */
const BASE_WORK = 500_000;

/** The steps that a command, typed input or Python script would take. */
export function readSteps(text: string, language: "shell" | "input" | "python", site: Site): Step[] {
  const walker = new Walker();
  const reading: Reading = {
    site,
    steps: [],
    files: new Map(),
    links: [],
    pieces: MAX_PIECES,
    budget: BASE_WORK + text.length * WORK_PER_CHARACTER,
    script: (script, scope, input) => walker.script(script, scope, input),
    run: invoke,
  };
  const scope = new Scope(reading);
  scope.text = text;
  scope.bounded(0, () => {
    // A terminal takes a carriage return for Enter.
    const lines = text.includes("\r") ? text.replace(/\r\n?/g, "\n") : text;
    if (language === "python") readCode("python", lines, scope);
    else if (!site.windows) walker.script(lines, scope);
    if (language !== "python" && (site.windows || reading.sawWindows)) readWindows(lines, new Scope(reading));
    if (language === "input") {
      // The process may as well be an interpreter or a database's prompt.
      scope.text = text;
      readCode("any", lines, scope);
      walker.script("psql", scope, lines);
    }
    walker.finish(scope);
  });
  return reading.steps;
}
