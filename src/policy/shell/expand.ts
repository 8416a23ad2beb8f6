import { RUN_VARIABLE } from "../../journal/run-record.ts";
import { matchesText } from "../glob.ts";
import { FOUND, isKnown, LISTED, UNKNOWN } from "../words.ts";
import type { Scope } from "./scope.ts";
import type { ParameterExpansionPart, SyntaxNode, Word, WordPart } from "./syntax.ts";

/** Reads the commands in a piece of syntax and gives what they print. */
export type Visit = (node: SyntaxNode, scope: Scope) => string;

/** Stands between the fields that one word expands to. */
const BREAK = "\0";

/** Stands for the folder in our state that holds a run's record. */
export const RUN_FOLDER = "~/.unbound/antigravity/runs/run";

/** A variable that the command did not set. The hook's environment is not the shell's, so only these are known. */
function inherited(name: string, scope: Scope): string | undefined {
  const { home } = scope.reading.site;
  switch (scope.windows ? name.toUpperCase() : name) {
    case "HOME":
    case "USERPROFILE":
    case "HOMEPATH":
      return home;
    case "PWD":
      return scope.cwd || "/";
    case "TMPDIR":
    case "TMP":
    case "TEMP":
    case "RUNNER_TEMP":
      return "/tmp/";
    case "USER":
    case "USERNAME":
      return home.slice(home.lastIndexOf("/") + 1);
    case "XDG_CONFIG_HOME":
      return `${home}/.config`;
    case "PROFILE":
      return scope.windows ? `${home}/documents/powershell/profile.ps1` : undefined;
    case "LOCALAPPDATA":
      return `${home}/appdata/local`;
    case "SYSTEMDRIVE":
      return "c:";
    case "SYSTEMROOT":
    case "WINDIR":
      return "c:/windows";
    case "PROGRAMFILES":
      return "c:/program files";
    case "SHELL":
    case "BASH":
      return "sh";
    case "IFS":
      return " ";
    case "$":
    case "RANDOM":
    case "UID":
      return "1000";
    case RUN_VARIABLE:
      return RUN_FOLDER;
    case "UNBOUND_API_KEY":
      scope.signal("self.key-variable");
  }
  return undefined;
}

function elements(name: string, scope: Scope): string[] | undefined {
  if (name[0] !== undefined && name[0] >= "1" && name[0] <= "9") {
    const given = scope.get("@");
    return given && [given[Number(name) - 1] ?? ""];
  }
  const values = scope.get(name === "*" ? "@" : name) ?? inherited(name, scope);
  return typeof values === "string" ? [values] : values;
}

function trimmed(value: string, pattern: string, operator: string, scope: Scope): string {
  scope.spend((value.length * value.length * (pattern.length + 1)) / 64);
  for (let step = 0; step <= value.length; step++) {
    const length = operator.length === 2 ? value.length - step : step;
    const cut = operator[0] === "#" ? length : value.length - length;
    const [head, tail] = [value.slice(0, cut), value.slice(cut)];
    if (matchesText(pattern, operator[0] === "#" ? head : tail)) return operator[0] === "#" ? tail : head;
  }
  return value;
}

function parameter(part: ParameterExpansionPart, scope: Scope, visit: Visit): string {
  const { operation, index, prefix } = part;
  const text = (word: Word) => expandText(word, scope, visit);
  const all = elements(part.parameter, scope);
  const subscript = index && text(index);
  const isWhole = subscript === "@" || subscript === "*" || part.parameter === "@";
  const value = isWhole ? all?.join(BREAK) : all?.[Number(subscript ?? 0)];
  if (operation?.type === "Default") {
    const operand = text(operation.operand);
    if (operation.operator.endsWith("?")) return value ?? UNKNOWN;
    if (operation.operator.endsWith("+")) return value === "" ? "" : operand;
    return value || operand || (value ?? UNKNOWN);
  }
  if (!operation && !prefix) return value ?? UNKNOWN;
  const isPlain = value !== undefined && !prefix && isKnown(value) && !value.includes(FOUND);
  if (isPlain && operation?.type === "Remove")
    return trimmed(value, text(operation.operand), operation.operator, scope);
  if (isPlain && operation?.type === "Replace" && operation.operator.length <= 2) {
    const [from, to] = [text(operation.pattern), text(operation.replacement)];
    scope.spend(value.length * to.length);
    return operation.operator === "//" ? value.split(from).join(to) : value.replace(from, () => to);
  }
  if (operation) visit(operation, scope);
  return value?.includes(FOUND) ? LISTED : UNKNOWN;
}

function substitution(part: WordPart, scope: Scope, visit: Visit): string {
  switch (part.type) {
    case "SimpleExpansion": {
      const values = elements(part.text.slice(1), scope);
      return values === undefined ? UNKNOWN : part.text === "$@" ? values.join(BREAK) : (values[0] ?? "");
    }
    case "ParameterExpansion":
      return parameter(part, scope, visit);
    case "CommandExpansion":
      return part.script ? visit(part.script, scope.child()).trimEnd() : UNKNOWN;
    case "ProcessSubstitution": {
      const { files } = scope.reading;
      const content = part.script ? visit(part.script, scope.child()) : UNKNOWN;
      const path = `/dev/fd/${files.size + 10}`;
      files.set(path, content);
      return path;
    }
    case "ArithmeticExpansion":
      visit(part, scope);
      return "1";
    default:
      return part.text.startsWith("!(") ? "*" : part.text;
  }
}

function expandPart(part: WordPart, scope: Scope, visit: Visit, split: boolean): string {
  if ("value" in part) return part.value;
  if (part.type === "DoubleQuoted" || part.type === "LocaleString") return joinParts(part.parts, scope, visit);
  if (part.type === "BraceExpansion") return part.parts ? `{${joinParts(part.parts, scope, visit)}}` : part.text;
  const value = substitution(part, scope, visit);
  scope.spend(value.length);
  if (!split || scope.windows) return value;
  const separator = scope.get("IFS")?.[0]?.[0];
  return (separator ? value.replaceAll(separator, BREAK) : value).replace(/\s+/g, BREAK);
}

/** The text of some parts, with no splitting: the inside of double quotes, or a heredoc. */
export function joinParts(parts: readonly WordPart[], scope: Scope, visit: Visit): string {
  return parts.map((part) => expandPart(part, scope, visit, false)).join("");
}

/** A word as one text, as on the right of an assignment. */
export function expandText(word: Word, scope: Scope, visit: Visit): string {
  return word.parts ? joinParts(word.parts, scope, visit).replaceAll(BREAK, " ") : word.value;
}

/** Expands braces, innermost first. A range is known by its two ends. */
function expandBraces(text: string, scope: Scope): string[] {
  const done: string[] = [];
  for (const waiting = [text]; waiting.length > 0; ) {
    const next = waiting.pop() as string;
    scope.spend(next.length + 8);
    scope.count(1);
    const group = Array.from(next.matchAll(/\{([^{}]*)\}/g)).find(([, inside]) => /,|\.\./.test(inside as string));
    const inside = group?.[1];
    if (!group || inside === undefined) done.push(next);
    else {
      const choices = inside.includes(",") ? inside.split(",") : inside.split("..", 2);
      scope.spend(choices.length * next.length);
      for (const choice of choices.reverse()) {
        waiting.push(next.slice(0, group.index) + choice + next.slice(group.index + group[0].length));
      }
    }
  }
  return done;
}

/** The fields that a word expands to. Patterns and `~` stay as they are. */
export function expandWord(word: Word, scope: Scope, visit: Visit): string[] {
  const { parts } = word;
  if (!parts) return [word.value];
  const text = parts.map((part) => expandPart(part, scope, visit, true)).join("");
  const isQuoted = parts.some(({ type }) => type === "DoubleQuoted" || type === "SingleQuoted");
  const fields = text === "" && isQuoted ? [text] : text.split(BREAK).filter(Boolean);
  const hasBraces = parts.some(({ type }) => type === "BraceExpansion");
  return hasBraces ? fields.flatMap((field) => expandBraces(field, scope)) : fields;
}
