import type { FileChange } from "../core/action.ts";
import type { Args } from "./shell/args.ts";

/** One thing that is done to a path. */
export interface Touch {
  /** `attributes` leaves content alone, as chmod and mkdir do. `mention` is a use that we know nothing about. */
  kind: "read" | "list" | "write" | "delete" | "move" | "attributes" | "mention";
  path: string;
  /** Whether it reaches everything below the path. */
  tree?: boolean;
  /** Set when a search below the path picks the files: their name, `*` for all, or UNKNOWN for some. */
  found?: string;
  /** Whether it ends in a slash, so that even a delete follows a link there. */
  throughLink?: boolean;
  /** What a write puts there, where that is known. */
  change?: FileChange;
  /** A read that shows nothing of the content, as `grep -l` does. */
  quiet?: boolean;
  /** What a search of the contents looks for. */
  query?: string;
}

/** What the reading of a command can find by itself. Each is the id of a built-in rule. */
export type Signal = "shell.fork-bomb" | "shell.download" | "shell.encoded" | "shell.too-complex" | "self.key-variable";

/** The unit that rules judge: one simple command, one redirection, or a file tool's call. */
export interface Step {
  /** The part of the action that this comes from. */
  text: string;
  cwd: string;
  touches: Touch[];
  command?: Args;
  signal?: Signal;
  /** Made by a tool of agy's, and not by a command. */
  byTool?: boolean;
  /** Its arguments were fed to it by xargs. */
  fed?: boolean;
  /** On another machine or in a container. */
  remote?: boolean;
}

/** Whether a touch changes anything. */
export function changes({ kind }: Touch): boolean {
  return kind === "write" || kind === "delete" || kind === "move" || kind === "attributes";
}

/** Whether a touch of a link leaves what the link points to alone, as deleting or moving it does. */
export function stopsAtLink({ kind, throughLink }: Touch): boolean {
  return (kind === "delete" || kind === "move") && !throughLink;
}
