import { expect } from "bun:test";
import { lstatSync, readdirSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { agyFires } from "./agy-hooks.ts";
import { KEY } from "./home.ts";

/** Everything below a folder, in enough detail to show any write, even one of the same bytes. */
export function snapshot(folder) {
  const describe = (path) => {
    const stats = lstatSync(path);
    if (stats.isSymbolicLink()) return readlinkSync(path);
    return stats.isFile() ? [stats.mode, stats.ino, stats.size, stats.mtimeMs] : stats.mode;
  };
  return Object.fromEntries(
    readdirSync(folder, { recursive: true }).map((name) => [name, describe(join(folder, name))]),
  );
}

/** Runs a command that must succeed, and gives its output. */
export async function succeeds(home, args, options) {
  const { code, output } = await home.run(args, options);
  expect({ code, output }).toMatchObject({ code: 0 });
  return output;
}

/** Runs a command that must fail without touching anything, and gives its output. */
export async function refuses(home, args, { code = 1, ...options } = {}) {
  const before = snapshot(home.root);
  const result = await home.run(args, options);
  expect({ code: result.code, output: result.output }).toMatchObject({ code });
  expect(snapshot(home.root)).toEqual(before);
  return result.output;
}

/** The command line that installs with a gateway. */
export const withKey = (gateway, key = KEY) => ["install", "--api-key", key, "--gateway-url", gateway.url];

/** What agy hears from the installed hooks about a command. */
export async function outcomeOf(home, command, options) {
  return (await agyFires(home, "PreToolUse", home.command(command), options)).outcome;
}
