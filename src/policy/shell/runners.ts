import { among, DECODED, DOWNLOADED, FOUND, rowFor, UNKNOWN, wordsOf } from "../words.ts";
import { Args, gitSubcommand } from "./args.ts";
import { assignWords } from "./builtins.ts";
import { readCode } from "./code.ts";
import { readFd, readFind, type Search } from "./find.ts";
import type { Scope } from "./scope.ts";
import { touchOf } from "./touches.ts";
import { readWindowsShell } from "./windows.ts";
import { PACKAGE_TOOLS, WRAPPERS, type Wrapper } from "./wrappers.ts";

/** Follows what a program runs, and gives what that prints. Undefined means that it runs nothing that we can see. */
type Runner = (args: Args, scope: Scope) => string | undefined;

function runWrapped(args: Args, wrapper: Wrapper, scope: Scope): string | undefined {
  const { lead, valued = "", skip = 0 } = wrapper;
  let { words } = args;
  if (lead) {
    const found = lead.find((names) => args.after(names, (list, operand) => among(operand, list)));
    if (!found) return undefined;
    words = words.slice(words.findIndex((word) => among(word, found.at(-1) as string)) + 1);
  }
  const before = new Args(args.program, words, { valued, ordered: !wrapper.dashes });
  // Options may also follow the operands that come before the command, as in `ssh host -t command`.
  const own = skip > 0 ? new Args(args.program, before.operands.slice(skip), { valued, ordered: true }) : before;
  const values = (list = "") =>
    list ? [...new Set([before, own])].flatMap((one) => one.values(...list.split(" "))) : [];
  if (wrapper.inert && own.has(...wrapper.inert.split(" "))) return undefined;

  const inner = among(args.program, "command builtin") && own.operands[0] === "cd" ? scope : scope.child();
  if (wrapper.remote) {
    inner.remote = true;
    inner.changeFolder(wrapper.remote);
  }
  for (const folder of values(wrapper.folder)) inner.changeFolder(folder);
  const operands = wrapper.dashes ? own.operands.slice(own.dashesAt < 0 ? Infinity : own.dashesAt) : own.operands;
  const start = operands.findIndex(
    (word) => word !== "-" && (word.indexOf("=") <= 0 || (wrapper.joins && word.includes(" "))),
  );
  const command = start < 0 ? [] : operands.slice(start);
  assignWords(operands.slice(0, operands.length - command.length), inner);

  const { script, run } = scope.reading;
  const scripts = values(wrapper.script);
  if (scripts.length > 0) return script([...scripts, ...command].join(" "), inner, args.input);
  if (command.length > 0)
    return wrapper.joins ? script(command.join(" "), inner, args.input) : run(command, inner, args.input);
  const opensShell = among(args.program, "ssh su chroot") || (args.program === "sudo" && own.has("-s", "-i"));
  return opensShell && args.input !== undefined ? script(args.input, inner) : undefined;
}

/** The text of the script that a shell or interpreter is given, where the command itself supplies it. */
function suppliedScript(file: string | undefined, { input }: Args, scope: Scope): string | undefined {
  if (file === undefined || among(file, "- /dev/stdin /dev/fd/0")) return input;
  return scope.reading.files.get(scope.locate(file));
}

const shell: Runner = (given, scope) => {
  const args = new Args(given.program, given.words, { valued: "-o -O --rcfile --init-file", ordered: true });
  const [first, ...rest] = args.operands;
  if (args.has("-n")) return undefined;
  const isInline = args.has("-c", "--command");
  const text = isInline ? first : suppliedScript(args.has("-s") ? undefined : first, given, scope);
  if (text === undefined) return undefined;
  const inner = scope.child();
  inner.windows = false;
  inner.variables.set("@", isInline ? rest.slice(1) : rest);
  if (isInline && rest[0] !== undefined) inner.set("0", rest[0]);
  return scope.reading.script(text, inner, isInline ? given.input : undefined);
};

const interpreter: Runner = (args, scope) => {
  const { program, operands, words } = args;
  if (program === "python" && args.has("-m")) {
    const at = words.indexOf("-m");
    return at < 0 ? undefined : scope.reading.run(words.slice(at + 1), scope.child(), args.input);
  }
  if (program === "bun" && operands[0] === "x") return scope.reading.run(words.slice(1), scope.child(), args.input);
  const inline = args.values("-e", "-E", "--eval", "--print", program === "php" ? "-r" : "-c");
  if (operands[0] === "eval" || (program === "node" && args.has("-p"))) inline.push(operands.at(-1) ?? "");
  const code = inline.length > 0 ? inline.join("\n") : suppliedScript(operands[0], args, scope);
  if (code === undefined) return undefined;
  const evaluatesInput = args.input?.includes(DOWNLOADED) && /\b(?:exec|eval)\s?\(/.test(code);
  if (code.trimStart()[0] === DOWNLOADED || evaluatesInput) scope.signal("shell.download");
  if (code.trimStart()[0] === DECODED) scope.signal("shell.encoded");
  readCode(program, code, scope);
  return UNKNOWN;
};

function runForEach(words: string[], placeholder: string, items: string[], scope: Scope): string {
  const fill = (item: string) =>
    words.map((word) => {
      const pieces = word.split(placeholder);
      scope.spend(pieces.length * item.length);
      return pieces.join(item);
    });
  return items.map((item) => scope.reading.run(fill(item), scope.child(), undefined)).join("");
}

function runSearch(command: Args, search: Search, scope: Scope): string {
  const touches = search.deleted.map((path) => touchOf("delete", path, scope));
  scope.record({ command, touches: touches.concat(search.written.map((path) => touchOf("write", path, scope))) });
  const printed = search.commands.map(({ words, items }) => runForEach(words, "{}", items, scope));
  return printed.length > 0 ? printed.join("") : `${search.printed.join("\n")}\n`;
}

const XARGS_OPTIONS = `-I -J -n -P -L -s -d -E -a -j -S --max-args --max-procs --max-lines --delimiter --arg-file --jobs`;

const xargs: Runner = (given, scope) => {
  const args = new Args(given.program, given.words, { valued: XARGS_OPTIONS, ordered: true });
  const listAt = args.operands.indexOf(":::");
  const words = listAt < 0 ? args.operands : args.operands.slice(0, listAt);
  const input = args.has("-a", "--arg-file") ? UNKNOWN : (given.input ?? UNKNOWN);
  const isParallel = given.program === "parallel";
  const replaces = args.has("-i", "--replace") || (isParallel && words.some((word) => word.includes("{}")));
  const placeholder = args.values("-I", "-J", "--replace")[0] ?? (replaces ? "{}" : undefined);
  const lines =
    placeholder || input.includes(FOUND) || args.has("-0") ? input.split("\n").filter(Boolean) : wordsOf(input);
  const items = (listAt < 0 ? lines : args.operands.slice(listAt + 1)).map((item) =>
    item === UNKNOWN ? `${UNKNOWN}/${FOUND}/${UNKNOWN}` : item,
  );
  if (words.length === 0) return isParallel ? scope.reading.script(input, scope.child()) : input;
  const command = isParallel ? ["eval", ...words] : words;
  const inner = scope.child();
  inner.fed = true;
  return placeholder
    ? runForEach(command, placeholder, items, inner)
    : scope.reading.run(command.concat(items), inner, undefined);
};

const git: Runner = (args, scope) => {
  const own = gitSubcommand(args);
  const scripts = own.program === "rebase" ? own.values("-x", "--exec") : [];
  const at = own.words.findIndex((word) => word[0] !== "-" && !among(word, "foreach run"));
  if (among(own.program, "submodule bisect") && among(own.operands[0], "foreach run")) {
    scripts.push(own.words.slice(at).join(" "));
  }
  for (const setting of args.values("-c")) {
    const alias = `alias.${own.program}=`;
    const value = setting.slice(setting.indexOf("=") + 1);
    if (setting.startsWith(alias))
      scripts.push([value[0] === "!" ? value.slice(1) : `git ${value}`, ...own.words].join(" "));
    else if (/^core\.(?:sshcommand|pager|editor|fsmonitor)=/i.test(setting)) scripts.push(value);
  }
  for (const script of scripts) scope.reading.script(script, scope.child());
  return undefined;
};

const RUNNERS: Record<string, Runner> = {
  "sh bash zsh dash ksh ash fish csh tcsh mksh": shell,
  eval: ({ words, input }, scope) => {
    const inner = scope.child();
    const output = scope.reading.script(words.slice(words[0] === "--" ? 1 : 0).join(" "), inner, input);
    for (const [name, values] of inner.variables) scope.variables.set(name, values);
    return output;
  },
  "source .": (args, scope) => {
    const text = suppliedScript(args.operands[0], args, scope);
    return text === undefined ? undefined : scope.reading.script(text, scope.child());
  },
  trap: ({ operands }, scope) => scope.reading.script(operands[0] ?? "", scope.child()),
  "at batch": ({ input }, scope) => scope.reading.script(input ?? "", scope.child()),
  "python node perl ruby php bun deno lua rscript osascript": interpreter,
  awk: ({ operands }, scope) => void readCode("awk", operands[0] ?? "", scope),
  "xargs parallel": xargs,
  find: (args, scope) => runSearch(args, readFind(args, scope.spend.bind(scope)), scope),
  fd: (args, scope) => {
    const { words } = args;
    const at = words.findIndex((word) => among(word, "-x -X --exec --exec-batch"));
    return runSearch(
      args,
      readFd(new Args("fd", at < 0 ? words : words.slice(0, at)), at < 0 ? [] : words.slice(at + 1)),
      scope,
    );
  },
  git,
  "cmd powershell pwsh iex invoke-expression": readWindowsShell,
};

/** Follows the commands that a program runs, and gives what they print. Undefined if it runs none. */
export function runInner(args: Args, scope: Scope): string | undefined {
  if (among(args.program, "pnpm yarn bun") && among(args.words[0], PACKAGE_TOOLS))
    return scope.reading.run(args.words, scope.child(), args.input);
  const wrapper = rowFor(args.program, WRAPPERS);
  return wrapper ? runWrapped(args, wrapper, scope) : rowFor(args.program, RUNNERS)?.(args, scope);
}
