import { isGlob, mayExpandTo } from "../glob.ts";
import { among, DECODED, DOWNLOADED, isKnown, UNKNOWN, wordsOf } from "../words.ts";
import { Args, programName } from "./args.ts";
import { applyBuiltin } from "./builtins.ts";
import { outputOf } from "./output.ts";
import { runInner } from "./runners.ts";
import type { Scope } from "./scope.ts";
import { touchesOf } from "./touches.ts";
import { isWindowsCommand, windowsTouches } from "./windows.ts";

/** The programs worth guessing at when a name is a pattern, as in `/bin/r?`. */
const HIDEABLE = "rm git dd find shred chmod chown cat sh bash";

function resolveProgram(first: string, rest: string[], scope: Scope): string[] {
  if (first.startsWith(DOWNLOADED)) scope.signal("shell.download");
  if (first.startsWith(DECODED)) scope.signal("shell.encoded");
  const name = programName(first);
  if (!isKnown(name)) {
    // `$SUDO rm …`, `$RM -rf …` and `$GIT reset …` still show what they are.
    if (among(rest[0], "-rf -fr -Rf -fR")) return ["rm", ...rest];
    return among(rest[0], "reset clean push checkout") ? ["git", ...rest] : ["env", ...rest];
  }
  if (name.startsWith("git-") && !among(name, "git-lfs git-crypt")) return ["git", name.slice(4), ...rest];
  const isPattern = name.length > 1 && name !== "[[" && isGlob(name);
  return [(isPattern && wordsOf(HIDEABLE).find((known) => mayExpandTo(name, known))) || name, ...rest];
}

/** Records one simple command, follows whatever it runs in turn, and gives what it prints. */
export function invoke(words: string[], scope: Scope, input: string | undefined): string {
  const [first] = words;
  if (!first) return "";
  scope.spend(words.reduce((size, word) => size + word.length + 1, 4));
  scope.count(1 + words.length / 8);
  const alias = scope.get(`alias ${first}`)?.[0];
  if (alias !== undefined) {
    const inner = scope.child();
    inner.set(`alias ${first}`);
    inner.variables.set("@", words.slice(1));
    scope.reading.script(`${alias} "$@"`, inner, input);
  }

  const [program, ...rest] = resolveProgram(first, words.slice(1), scope) as [string, ...string[]];
  const args = new Args(program, rest, { input });
  const isWindows = isWindowsCommand(args, scope);
  scope.reading.sawWindows ||= isWindows;
  const windows = scope.windows ? windowsTouches(args, scope) : undefined;
  const touches =
    windows ?? (isWindows && !scope.windows && scope.text.includes("$env:") ? [] : touchesOf(args, scope));
  scope.record({ command: args, touches });

  applyBuiltin(args, scope);
  const written = first.includes("/") ? scope.reading.files.get(scope.locate(first)) : undefined;
  const isScript =
    written !== undefined && (isKnown(written.slice(0, 1)) || first.endsWith(".sh") || first.includes("install"));
  if (isScript && !/^#!.*(?:python|node|perl|ruby)/.test(written)) return invoke(["sh", ...words], scope, input);
  const output = runInner(args, scope) ?? outputOf(args, scope);
  scope.spend(output.length / 8);
  return isKnown(program) ? output : UNKNOWN;
}
