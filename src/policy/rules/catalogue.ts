import { TABLES } from "./commands.ts";
import { PATH_TABLES } from "./paths.ts";
import type { Rule } from "./rule.ts";
import { signalRules } from "./signals.ts";

/** Every built-in rule. */
export function builtInRules(): Rule[] {
  return [...[...PATH_TABLES, ...TABLES].flatMap(([, build]): Rule[] => build()), ...signalRules()];
}

let names: string[] | undefined;

/** Every name that a policy file can switch on or off: tiers, families and rules. */
export function switchNames(): string[] {
  names ??= [
    ...new Set(["core", "standard", ...builtInRules().flatMap(({ id }) => [id.slice(0, id.indexOf(".")), id])]),
  ];
  return names;
}
