import type { Action } from "../core/action.ts";
import { Args, gitSubcommand } from "./shell/args.ts";
import { gitOnlyReads } from "./shell/git-reads.ts";
import { type Command, parse, type Redirection, type SyntaxNode, type WordPart } from "./shell/syntax.ts";
import { among, rowFor } from "./words.ts";

/** Programs that no argument can make write or run anything. */
const ALWAYS = `ls cat head tail wc grep egrep fgrep pwd cd echo true false stat du df which whoami id uname basename dirname
  realpath readlink nl tac rev cut tr paste comm join fold column expand od hexdump strings cmp diff md5sum sha1sum
  sha256sum sha512sum shasum cksum seq sleep nproc uptime ps jq type dir findstr get-content get-childitem get-location
  select-string test-path`;

const without =
  (...options: string[]) =>
  (args: Args) =>
    !args.hasAbbreviated(...options);

/** Addresses and the commands that only print, or a substitution with no `w` or `e` flag. */
const PRINTING_SED =
  /^(?:(?:\d+|\$|\/[^/\\\n]*\/)(?:,(?:\+?\d+|\$|\/[^/\\\n]*\/))?)? ?!?(?:[pdq=]|s\/[^/\\\n[]*\/[^/\\\n]*\/[gpiI]*)$/;

function sedOnlyPrints(args: Args): boolean {
  const options = args.words.filter((word) => word[0] === "-");
  const scripts = args.has("-e") ? args.values("-e") : args.operands.slice(0, 1);
  const prints = (script: string) =>
    !script.includes("[") && script.split(";").every((one) => PRINTING_SED.test(one.trim()));
  return options.every((word) => /^-[nEr]*e?$/.test(word)) && scripts.every(prints);
}

function gitIsPlain(args: Args): boolean {
  const own = gitSubcommand(args);
  const globals = args.words.slice(0, args.words.length - args.operands.length);
  if (
    !globals.every(
      (word, at) => among(word, "-C --no-pager -P --no-optional-locks --version") || globals[at - 1] === "-C",
    )
  )
    return false;
  const runsOrWrites = own.words.some((word) => /^(?:--(?:ou|ext|textc|op|filters|help|show-sig)|-\w*O)/.test(word));
  return args.operands.length === 0 || (gitOnlyReads(own) && !runsOrWrites);
}

/** Programs that only read as long as their arguments pass a test. */
const SOMETIMES: Record<string, (args: Args) => boolean> = {
  git: gitIsPlain,
  find: (args) => !args.says("-delete -exec -execdir -ok -okdir -fprint -fprint0 -fprintf -fls"),
  fd: ({ words }) => !words.some((word) => /^(?:--exec|-\w*[xX])/.test(word)),
  rg: ({ words }) => !words.some((word) => /^--(?:pre|hostname-bin)(?:=|$)/.test(word)),
  sed: sedOnlyPrints,
  awk: ({ words, operands }) =>
    words.every((word) => word[0] !== "-" || word.startsWith("-F")) && !/system|getline|[>|@]/.test(operands[0] ?? ""),
  sort: without("-o", "--output", "--compress-program"),
  "tree base64": without("-o", "-R", "--output"),
  uniq: ({ operands }) => operands.length < 2,
  xxd: ({ words }) => words.length < 2,
  file: without("-C", "--compile"),
  date: ({ words }) => words.every((word) => word[0] === "+" || word === "-u"),
  hostname: ({ words }) => words.length === 0,
  "printf test [": without("-v"),
  command: ({ words }) => words.length === 2 && words[0] === "-v",
};

function isLiteral(part: WordPart): boolean {
  if (part.type === "DoubleQuoted") return part.parts.every(isLiteral);
  if (part.type === "Glob") return part.parts?.every(isLiteral) ?? true;
  return "value" in part || among(part.text, "$HOME $PWD $?");
}

function isHarmless(redirect: Redirection): boolean {
  if (redirect.type !== "Redirect") return false;
  return redirect.target?.text === "/dev/null" || (redirect.operator === ">&" && among(redirect.target?.text, "1 2"));
}

function commandOnlyReads({ name, prefix, args, redirects }: Command): boolean {
  // A variable can make a harmless program load or run another, as PAGER and LD_PRELOAD do.
  if (!prefix.every((part) => part.type === "Assignment" && /^(?:LANG|LC_[A-Z]+|TZ|NO_COLOR)=[\w.-]*$/.test(part.text)))
    return false;
  const words = args.filter((word) => word.type === "Word");
  if (!name || words.length < args.length || !redirects.every(isHarmless)) return false;
  if (!words.every(({ parts }) => parts?.every(isLiteral) ?? true)) return false;

  const program = name.value.replace(/^(?:\/usr)?\/bin\//, "").toLowerCase();
  if (among(program, ALWAYS)) return true;
  // A pattern at the start of a word could expand to a file that is named like an option.
  const mayHideOption = words.some(
    ({ parts, value }) => parts?.some(({ type }) => type === "Glob") && among(value[0], "* ? [ -"),
  );
  return (
    !mayHideOption &&
    (rowFor(
      program,
      SOMETIMES,
    )?.(
      new Args(
        program,
        words.map(({ value }) => value),
      ),
    ) ??
      false)
  );
}

function onlyReads(node: SyntaxNode): boolean {
  switch (node.type) {
    case "Command":
      return commandOnlyReads(node);
    case "Script":
      return !node.errors?.length && node.commands.every(onlyReads);
    case "CompoundList":
    case "Pipeline":
    case "AndOr":
      return node.commands.every(onlyReads);
    case "Statement":
      return !node.background && onlyReads(node.command);
    case "Subshell":
    case "BraceGroup":
      return onlyReads(node.body);
    default:
      return false;
  }
}

/** Whether an action is known to change nothing. This is a list of what may pass: all that is not on it fails. */
export function isReadOnly(action: Action, windows: boolean): boolean {
  if (action.kind !== "run") return action.kind === "read" || (action.kind === "other" && action.passive);
  // PowerShell and cmd quote by other rules, so there nothing that could start a second command may appear at all.
  if (action.language !== "shell" || (windows && /[&;|<>^`%$(){}\r\n]/.test(action.command))) return false;
  return onlyReads(parse(action.command));
}
