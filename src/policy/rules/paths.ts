import type { Site } from "../site.ts";
import { changes, type Step, type Touch } from "../step.ts";
import { deleteRules } from "./deletes.ts";
import { type PathRule, rulesOf } from "./rule.ts";
import { secretRules } from "./secrets.ts";
import { mayConcernUs, selfRules } from "./self.ts";
import { writeRules } from "./writes.ts";

/** The touches that each table is about. A table is built only when there is such a touch. */
export const PATH_TABLES: [concerns: (touch: Touch) => boolean, build: () => PathRule[]][] = [
  [(touch) => changes(touch) && touch.kind !== "write", deleteRules],
  [mayConcernUs, selfRules],
  [changes, writeRules],
  [({ kind }) => kind === "read" || kind === "mention" || kind === "move", secretRules],
];

/** The built-in rules that a touch breaks. */
export function pathFindings(touch: Touch, site: Site, step: Step): PathRule[] {
  return PATH_TABLES.flatMap(([concerns, build]) =>
    concerns(touch) ? rulesOf(build).filter((rule) => rule.when(touch, site, step)) : [],
  );
}
