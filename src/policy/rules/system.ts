import { among } from "../words.ts";
import { type CommandRule, having } from "./rule.ts";

/** Commands that act on this guard, or on the machine as a whole. */
export const systemRules = (): CommandRule[] => [
  {
    id: "self.command",
    tier: "core",
    decision: "deny",
    on: { "unbound-agy install|uninstall|mdm": true },
    reason: "This changes the guard that checks your tool calls, which only a person may do.",
    instead: "ask the user to run it",
  },
  {
    id: "fs.shred",
    on: { "shred|srm|wipe|sdelete": (_, rest) => rest.length > 0 },
    reason: "This overwrites files so that they can never be recovered.",
    instead: "`rm` the files",
  },
  {
    id: "system.shutdown",
    on: {
      "shutdown|reboot|halt|poweroff|stop-computer|restart-computer": (args) => !args.says("-c --show /a"),
      "init 0|6": true,
      "systemctl poweroff|reboot|halt": true,
      kill: ({ words }) => words.length > 1 && words.at(-1) === "-1" && !among(words[0], "-l -0"),
    },
    reason: "This stops the machine or every process on it, with any unsaved work.",
  },
  {
    id: "system.remove-account",
    on: { crontab: having("-r"), "userdel|deluser": having("-r", "--remove", "--remove-home", "--remove-all-files") },
    reason: "This deletes a user's home folder or all their scheduled jobs.",
  },
];
