import { among, DECODED, DOWNLOADED, rowFor, UNKNOWN } from "../words.ts";
import { Args, gitSubcommand } from "./args.ts";
import { readCode } from "./code.ts";
import { readFd, readFind } from "./find.ts";
import { runSearch, xargs } from "./for-each.ts";
import type { Scope } from "./scope.ts";
import { runWrapped } from "./unwrap.ts";
import { readWindowsShell } from "./windows.ts";
import { PACKAGE_TOOLS, WRAPPERS } from "./wrappers.ts";

/** Follows what a program runs, and gives what that prints. Undefined means that it runs nothing that we can see. */
type Runner = (args: Args, scope: Scope) => string | undefined;

/** The text of the script that a shell or interpreter is given, where the command itself supplies it. */
function suppliedScript(file: string | undefined, { input }: Args, scope: Scope): string | undefined {
  if (file === undefined || among(file, "- /dev/stdin /dev/fd/0")) return input;
  return scope.reading.files.get(scope.locate(file));
}

const shell: Runner = (given, scope) => {
  const words = given.words.map((word) => (among(word, "+x +e +u +o") ? `-${word[1]}` : word));
  const args = new Args(given.program, words, { valued: "-o -O --rcfile --init-file", ordered: true });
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
  if (program === "deno" && among(operands[0], "run") && /^https?:/.test(operands[1] ?? ""))
    scope.signal("shell.download");
  if (code === undefined) return undefined;
  const evaluatesInput = args.input?.includes(DOWNLOADED) && /\b(?:exec|eval)\s?\(/.test(code);
  if (code.trimStart()[0] === DOWNLOADED || evaluatesInput) scope.signal("shell.download");
  if (code.trimStart()[0] === DECODED) scope.signal("shell.encoded");
  if (program === "perl" && args.has("-n") && /\bunlink\b/.test(code))
    scope.reading.run(["xargs", "rm"], scope.child(), args.input);
  if (program === "perl" && /\bunlink\W+(?:for\W+)?ARGV/.test(code))
    scope.reading.run(["rm", ...operands], scope.child(), undefined);
  readCode(program, code, scope);
  return UNKNOWN;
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

const DESTROY_PLAN = "a plan to destroy";

const terraform: Runner = (args, scope) => {
  const { files, run } = scope.reading;
  const file = scope.locate(args.values("-out", "--out")[0] ?? args.operands.at(-1) ?? "");
  if (args.operands[0] === "plan" && args.has("-destroy", "--destroy")) files.set(file, DESTROY_PLAN);
  const destroys = args.operands[0] === "apply" && files.get(file) === DESTROY_PLAN;
  return destroys ? run([args.program, "destroy"], scope.child(), undefined) : undefined;
};

/** Runs the words after any of some options. */
const after =
  (options: string): Runner =>
  ({ words, input }, scope) => {
    const at = words.findIndex((word) => among(word, options));
    const [program = "", ...rest] = at < 0 ? [] : words.slice(at + 1);
    return (
      scope.reading.run(
        program === "remove_directory" ? ["rm", "-r", ...rest] : [program, ...rest],
        scope.child(),
        input,
      ) || undefined
    );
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
  "python node perl ruby php bun deno lua julia rscript osascript": interpreter,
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
  "terraform tofu": terraform,
  nix: after("-c --command"),
  cmake: after("-E"),
  crontab: ({ input = "" }, scope) =>
    scope.reading.script(input.replace(/^(?:@\w+|(?:[\d*,/-]+ +){5})/gm, ""), scope.child()),
  "cmd powershell pwsh iex invoke-expression": readWindowsShell,
};

/** Follows the commands that a program runs, and gives what they print. Undefined if it runs none. */
export function runInner(args: Args, scope: Scope): string | undefined {
  if (among(args.program, "pnpm yarn bun") && among(args.words[0], PACKAGE_TOOLS))
    return scope.reading.run(args.words, scope.child(), args.input);
  const wrapper = rowFor(args.program, WRAPPERS);
  return wrapper ? runWrapped(args, wrapper, scope) : rowFor(args.program, RUNNERS)?.(args, scope);
}
