import { DECODED, FOUND, LISTED, UNKNOWN, wordsOf } from "../words.ts";
import { Args } from "./args.ts";
import type { Search } from "./find.ts";
import type { Scope } from "./scope.ts";

function runForEach(words: string[], placeholder: string, items: string[], scope: Scope): string {
  const fill = (item: string) =>
    words.map((word) => {
      const pieces = word.split(placeholder);
      scope.spend(pieces.length * item.length);
      return pieces.join(item);
    });
  return items.map((item) => scope.reading.run(fill(item), scope.child(), undefined)).join("");
}

/** Follows what a `find` or `fd` does with its files, and gives what it prints. */
export function runSearch(command: Args, search: Search, scope: Scope): string {
  const touches = search.deleted.map((path) => scope.touch("delete", path));
  scope.record({ command, touches: touches.concat(search.written.map((path) => scope.touch("write", path))) });
  const printed = search.commands.map(({ words, items }) => runForEach(words, "{}", items, scope));
  return printed.length > 0 ? printed.join("") : `${search.printed.join("\n")}\n`;
}

const XARGS_OPTIONS = `-I -J -n -P -L -s -d -E -a -j -S --max-args --max-procs --max-lines --delimiter --arg-file --jobs
  --timeout --joblog --delay --halt --colsep --results --retries --sshlogin`;

/** Follows the commands that `xargs` or `parallel` builds from its input, and gives what they print. */
export function xargs(given: Args, scope: Scope): string {
  const args = new Args(given.program, given.words, { valued: XARGS_OPTIONS, ordered: true });
  const listAt = args.operands.indexOf(":::");
  const isParallel = given.program === "parallel";
  const template = listAt < 0 ? args.operands : args.operands.slice(0, listAt);
  const words = isParallel ? template.map((word) => word.replace(/\{\d\}/g, "{}")) : template;
  const input = args.has("-a", "--arg-file") ? UNKNOWN : (given.input ?? UNKNOWN);
  const replaces = args.has("-i", "--replace") || (isParallel && words.some((word) => word.includes("{}")));
  const placeholder = args.values("-I", "-J", "--replace")[0] ?? (replaces ? "{}" : undefined);
  const lines =
    placeholder || input.includes(FOUND) || args.has("-0") ? input.split("\n").filter(Boolean) : wordsOf(input);
  const items = (listAt < 0 ? lines : args.operands.slice(listAt + 1)).map((item) =>
    item === UNKNOWN || item === DECODED ? LISTED : item,
  );
  if (words.length === 0)
    return isParallel ? scope.reading.script(listAt < 0 ? input : items.join("\n"), scope.child()) : input;
  const command = isParallel && !words.includes("-c") ? ["eval", ...words] : words;
  const inner = scope.child();
  inner.fed = true;
  return placeholder
    ? runForEach(command, placeholder, items, inner)
    : scope.reading.run(command.concat(items), inner, undefined);
}
