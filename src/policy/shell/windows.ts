import { folderOf, nameOf } from "../site.ts";
import type { Touch } from "../step.ts";
import { among, DOWNLOADED, FOUND, rowFor, UNKNOWN } from "../words.ts";
import type { Args } from "./args.ts";
import type { Scope } from "./scope.ts";

const DELETES = "remove-item ri rd del erase";

/** What a command does to its first path, and to those after it. */
const EFFECTS: Record<string, [first: Touch["kind"], rest: Touch["kind"] | undefined]> = {
  [`${DELETES} rm rmdir`]: ["delete", "delete"],
  "get-content gc type import-csv": ["read", "read"],
  "select-string sls findstr": ["list", "read"],
  "set-content add-content out-file clear-content new-item ni tee-object": ["write", undefined],
  "copy-item copy cpi xcopy robocopy": ["read", "write"],
  "move-item move mi rename-item ren rni": ["move", "write"],
  "icacls takeown attrib": ["attributes", undefined],
};

/** Whether a command is PowerShell's or cmd's, so that the whole text has to be read again by their rules. */
export function isWindowsCommand({ program, words }: Args, scope: Scope): boolean {
  if (among(program, "rm rmdir cat type")) {
    const { text } = scope;
    return (
      words.some((word) => among(word.toLowerCase(), "/s -recurse")) ||
      text.includes("$env:") ||
      text.includes(":\\") ||
      text.includes("%\\")
    );
  }
  return among(program, "cmd powershell pwsh iex invoke-expression") || rowFor(program, EFFECTS) !== undefined;
}

/** What a PowerShell or cmd command does to files, or undefined if it is not one that we know. */
export function windowsTouches(args: Args, scope: Scope): Touch[] | undefined {
  const effect = rowFor(args.program, EFFECTS);
  if (!effect) return undefined;
  if (args.says("-whatif /?")) return [];
  const paths: string[] = [];
  let tree = effect[0] === "move";
  let filter: string | undefined;
  for (let at = 0; at < args.words.length; at++) {
    const word = args.words[at] as string;
    if (args.program !== "rm" && /^(?:\/[a-z](?::[^/]*)?)+$|^\/(?:mir|purge)$/i.test(word))
      tree ||= /\/[strme]/i.test(word);
    else if (/^-(?:filter|include)$/i.test(word)) filter = args.words[++at];
    else if (/^-(?:value|exclude|erroraction|ea|encoding|itemtype|totalcount|tail)$/i.test(word)) at++;
    else if (word[0] === "-") tree ||= /^-(?:-?r(?:e[cursiv]*e?)?(?::.*)?|[fv]*r[fv]*)$/i.test(word);
    else for (const path of word.split(",")) if (path) paths.push(path);
  }
  if (paths.length === 0 && args.input) paths.push(...args.input.split("\n", 64).filter(Boolean));
  if (args.program === "robocopy" && args.says("/l")) return [];
  // A mirror deletes whatever its source lacks.
  const mirrors = args.program === "robocopy" && args.says("/mir /purge");
  return paths.flatMap((path, at) => {
    if (mirrors && at === 1) return [scope.touch("delete", path, true)];
    const kind = effect[at === 0 ? 0 : 1];
    // cmd's `del /s` takes its last name as a pattern to look for in every folder below.
    const searches = tree && among(args.program, "del erase") && path.includes("*") && args.says("/s");
    const [root, name] = searches ? [folderOf(path) || ".", nameOf(path).replace("*.*", "*")] : [path, filter];
    const picked = name && !path.includes(FOUND) ? `${root}/${FOUND}/${name}` : path;
    return kind ? [scope.touch(kind, picked, tree)] : [];
  });
}

/** Respells PowerShell or cmd as the POSIX shell text that has the same commands and words. */
function asPosix(text: string): string {
  return text
    .replace(/[`^]\n/g, " ")
    .replace(/\\(?![;(] |;$)/g, "/")
    .replace(/\$\{env:(\w+)\}|\$env:(\w+)|%([a-z]\w+)%/gi, (_, ...names) => `\${${names[0] ?? names[1] ?? names[2]}}`)
    .replace(
      /'[^']*'|"[^"]*"|\$\{\w+\}|\{\}|\$null\b|(?<=^|[;\n] ?)\$(\w+) ?= ?|\$?\(|[{}`^]|(?<=^|[;|\n] ?)& /g,
      (token, name) => {
        if (name) return `${name}=`;
        if (token === "{" || token === "}") return "\n";
        if (token === "(") return "$(";
        if (token === "$null") return "/dev/null";
        return among(token.trim(), "` ^ &") ? "" : token.replaceAll("`", "");
      },
    )
    .replace(/(?<=^|[;\n] ?)(?:if (?:not )?exist (?:"[^"]*"|\S+)|(?:if|foreach|while)(?= ?\$\())/gi, "");
}

/** Reads PowerShell or cmd text, and gives what it prints. */
export function readWindows(text: string, scope: Scope): string {
  scope.windows = true;
  const bare = text.replace(/'[^']*'|"[^"]*"/g, "''");
  const runsDownload =
    /(?:^|[|;\s(])(?:iex|invoke-expression)\b/i.test(bare) &&
    /downloadstring|\b(?:iwr|irm|invoke-(?:web|rest)\w+)\b/i.test(bare);
  if (runsDownload) scope.record({ text, signal: "shell.download" });
  if (bare.replaceAll(" ", "").includes("%0|%0")) scope.record({ text, signal: "shell.fork-bomb" });
  return scope.reading.script(asPosix(text), scope);
}

/** Follows `cmd /c`, `powershell -Command` and `Invoke-Expression`. */
export function readWindowsShell({ program, words, input }: Args, scope: Scope): string {
  const encodedAt = words.findIndex((word) => /^-e(?:c|nc\w*)?$/i.test(word));
  const at = words.findIndex((word) => /^(?:\/\/?[ck]|-c(?:om\w*)?)$/i.test(word));
  const given = at >= 0 ? words.slice(at + 1) : words.filter((word) => word[0] !== "-");
  let text = given.length === 0 || given[0] === "-" ? (input ?? "") : given.join(" ");
  if (encodedAt >= 0 && program !== "cmd") text = Buffer.from(words[encodedAt + 1] ?? "", "base64").toString("utf16le");
  if (text.startsWith(DOWNLOADED)) scope.signal("shell.download");
  return readWindows(text, scope.child()) || UNKNOWN;
}
