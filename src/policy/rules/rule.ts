import type { Args } from "../shell/args.ts";
import type { Site } from "../site.ts";
import type { Step, Touch } from "../step.ts";

/** A built-in rule. The part of its id before the dot is its family. */
export interface Rule {
  id: string;
  /** `standard` unless given. */
  tier?: "core";
  /** `ask` unless given. */
  decision?: "deny";
  reason: string;
  /** A safer way to the same end. */
  instead?: string;
}

/** Whether a command is of a rule's kind. `rest` is its operands after the subcommands. */
export type Test = (args: Args, rest: string[], step: Step) => boolean;

/** A rule about commands. Each key of `on` is a program and its subcommands, with `|` between alternatives. */
export interface CommandRule extends Rule {
  on: Record<string, Test | true>;
}

/** A rule about what is done to a path, by a command or a file tool. */
export interface PathRule extends Rule {
  when(touch: Touch, site: Site, step: Step): boolean;
}

const built = new Map<() => Rule[], Rule[]>();

/** A table's rules, built on first use. */
export function rulesOf<T extends Rule>(table: () => T[]): T[] {
  return built.getOrInsertComputed(table, table) as T[];
}

/** A test that any of these options is given. */
export function having(...options: string[]): Test {
  return (args) => args.has(...options);
}

/** A test that none of these options is given. */
export function lacking(...options: string[]): Test {
  return (args) => !args.has(...options);
}

/** A test that any word is in a list. */
export function saying(list: string): Test {
  return (args) => args.says(list);
}

/** A test that a request is sent with the DELETE method. */
export const sendsDelete: Test = (args) =>
  args.values("-X", "--request", "--method").some((method) => method.toLowerCase() === "delete");
