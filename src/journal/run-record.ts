import { join } from "node:path";
import type { Entry } from "./entry.ts";

/**
 * Set by `run` to a private folder, and inherited by every hook of that run. Such a hook turns each ask into a
 * deny and appends each decision to the run's record. Both this and the next variable can only tighten.
 */
export const RUN_VARIABLE = "UNBOUND_AGY_RUN";

/** Set to 1 by `run --permissions read-only`: the hook denies everything not known to be read-only. */
export const READ_ONLY_VARIABLE = "UNBOUND_AGY_READ_ONLY";

/** The id of the rule that denies under that variable. A hook that names it is new enough to honour it. */
export const READ_ONLY_RULE = "run.read-only";

/** One line of a run's record. `writes` are the paths that a file tool was about to write. */
export type RunRecordEntry = Entry & { writes?: string[] };

/** The JSON Lines record in a run's folder. A hook appends to it before it answers agy. */
export function runRecordFile(runFolder: string): string {
  return join(runFolder, "decisions.jsonl");
}
