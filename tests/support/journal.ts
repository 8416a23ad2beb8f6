import { appendFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;

/** The time that long ago, as the journal spells it. */
export const ago = (ms) => new Date(Date.now() - ms).toISOString();

/** A journal entry: an allowed command, but for what `fields` says. */
export const entry = (fields = {}) => ({
  v: 1,
  time: ago(0),
  event: "pre",
  conversation: "5d1f0c9e-7a42-4c1b-9e55-0b6a3f2d8c71",
  tool: "run_command",
  subject: "ls",
  decision: "allow",
  by: "local",
  latency_ms: 7,
  ...fields,
});

/** Appends entries as lines, and strings as they are, to the journal file named `name`. */
export function writeJournal(home, items, name = `${ago(0).slice(0, 10)}.000`) {
  const folder = join(home.paths.state, "journal");
  const file = join(folder, `${name}.jsonl`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const text = items.map((item) => (typeof item === "string" ? item : `${JSON.stringify(item)}\n`));
  appendFileSync(file, text.join(""), { mode: 0o600 });
  return file;
}
