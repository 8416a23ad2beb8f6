import type { Signal } from "../step.ts";
import type { Rule } from "./rule.ts";

/** Rules for what the reading of a command finds by itself. */
export const signalRules = (): (Rule & { id: Signal })[] => [
  {
    id: "shell.fork-bomb",
    tier: "core",
    decision: "deny",
    reason: "This starts processes without end, until the machine stops responding.",
  },
  {
    id: "self.key-variable",
    tier: "core",
    decision: "deny",
    reason: "This reads the API key of the guard that checks your tool calls.",
    instead: "run `unbound-agy doctor` to see whether a key is set and accepted",
  },
  {
    id: "shell.too-complex",
    tier: "core",
    reason: "This command nests or expands too much to be checked.",
    instead: "split it into simpler commands",
  },
  {
    id: "shell.download",
    reason: "This runs code straight from the network, unread.",
    instead: "use a package manager, or download the script, read it, and run it in a later step",
  },
  {
    id: "shell.encoded",
    reason: "This runs decoded text that can't be checked.",
    instead: "write the command out in plain text",
  },
];
