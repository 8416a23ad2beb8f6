import { RUN_VARIABLE } from "../../journal/run-record.ts";
import type { Touch } from "../step.ts";
import { among, DECODED, DOWNLOADED, isKnown, LISTED, rowFor, UNKNOWN } from "../words.ts";
import { RUN_FOLDER } from "./expand.ts";
import type { Scope } from "./scope.ts";

type Meaning = "run" | "remove-tree" | "remove" | "open" | "read" | "write" | "move";

/** The functions that plainly act on the system, by their last name in any language. */
const FUNCTIONS: Record<string, Meaning> = {
  [`system popen Popen run call check_call check_output getoutput getstatusoutput exec execSync execFile execFileSync
    spawn spawnSync execvp execlp shell_exec passthru execute run_command script capture2 capture3`]: "run",
  "rmtree rm_rf rm_r remove_dir remove_tree remove_entry remove_entry_secure removeSync emptyDirSync rimraf":
    "remove-tree",
  "rm rmSync rmdir rmdirSync remove unlink unlinkSync delete rm_f": "remove",
  "open openSync fopen": "open",
  "readFile readFileSync read_text read_bytes readTextFile file_get_contents read readlines": "read",
  "writeFile writeFileSync appendFileSync write_text write_bytes writeTextFile file_put_contents": "write",
  "rename renameSync move": "move",
};

const TOKEN =
  /(?:#|(?<![:\\])\/\/)[^\n]*|(?:\b[rbfu]{1,2})?(?:"""[\s\S]*?(?:"""|$)|'''[\s\S]*?(?:'''|$)|"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?|`[^`]*`?)|[\w$]+|\S|\n/gs;

/** How far past a function's name its arguments are looked for, in tokens. */
const REACH = 96;

function literal(token: string): string | undefined {
  const quote = /^([rbfu]{0,2})("""|'''|["'`])/.exec(token);
  if (!quote) return undefined;
  const text = token
    .slice(quote[0].length, -(quote[2] as string).length)
    .replace(/\\(["'\\])/g, "$1")
    .replaceAll("\\n", "\n");
  return quote[1]?.includes("f") || quote[2] === "`" ? text.replace(/\$?\{[^{}]*\}/g, UNKNOWN) : text;
}

/** A call's arguments, each as its tokens. Lists are flattened, and the brackets may be left out, as in Ruby. */
function argumentsAt(tokens: string[], start: number): string[][] {
  const found: string[][] = [[]];
  const open: string[] = [];
  for (const token of tokens.slice(start, start + REACH)) {
    if (among(token, ") ] }") && (open.pop() === undefined || (open.length === 0 && tokens[start] === "("))) break;
    if (open.length === 0 && (token === ";" || token === "\n")) break;
    if (among(token, "( [ {")) open.push(token);
    else if (token === "," && open.lastIndexOf("(") <= 0) found.push([]);
    else if (!among(token, ") ] }") && token !== "\n") found.at(-1)?.push(token);
  }
  return found.filter((argument) => argument.length > 0);
}

/** Names that only build or convert a path, and so leave its text known. */
const PATH_WORDS = `. , + / : os path Path pathlib join resolve expanduser expandvars abspath expand_path File Dir str
  require process env environ ENV $ENV getenv get shlex split decode args =`;

function textOf(tokens: string[], variables: Map<string, string>): string {
  if (tokens.some((token) => among(token, "b64decode atob decode_base64 base64_decode"))) return DECODED;
  if (tokens.includes("urlopen") || tokens.includes("requests")) return DOWNLOADED;
  const joins = tokens.includes("join") || tokens.includes("/");
  const pieces = tokens.flatMap((token, at) => {
    const text = literal(token);
    if (among(text ?? token, "HOME USERPROFILE") || among(token, "home homedir")) return ["~"];
    if ((text ?? token) === RUN_VARIABLE) return [RUN_FOLDER];
    if (among(token, "mkdtemp mkdtempSync gettempdir tmpdir")) return ["/tmp/"];
    if (among(token, "$0 $1 $2 $NF")) return [LISTED];
    if (among(token, "cwd getcwd __dirname")) return ["."];
    if (text === undefined) return among(token, `${PATH_WORDS} tempfile`) ? [] : [variables.get(token) ?? UNKNOWN];
    if (tokens[at - 1] === "require") return [];
    return [among(tokens[at - 1], "environ getenv get ENV") ? UNKNOWN : text];
  });
  const text = pieces.join(joins ? "/" : "").slice(0, 4096);
  return text === "/tmp/" ? "/tmp/tmp" : text.replace(/^\$HOME\b/, "~") || UNKNOWN;
}

/** Follows the calls in a short program that plainly run a command or act on a path. Its other strings are data. */
export function readCode(language: string, code: string, scope: Scope): void {
  if (!code.includes("(") && !code.includes("$`") && !among(language, "perl ruby php osascript awk")) return;
  scope.spend(code.length);
  const plain = code.replace(/(%x|\bq[qwx]?)[({]([^(){}]*)[)}]/g, (_, kind, text) =>
    kind.endsWith("x") ? `\`${text}\`` : `"${text}"`,
  );
  const tokens = (plain.match(TOKEN) ?? []).filter((token) => !/^(?:#|\/\/)/.test(token));
  const variables = new Map<string, string>();
  if (
    /fork while fork|while\W{1,2}(?:true|1)\W{1,12}(?:os\.)?fork\b|loop ?\{ ?fork/i.test(
      tokens
        .filter((token) => !literal(token))
        .join(" ")
        .replace(/ ?([.(){]) ?/g, "$1"),
    )
  ) {
    scope.signal("shell.fork-bomb");
  }

  tokens.forEach((token, at) => {
    if (token[0] === "`" && (among(language, "perl ruby php") || tokens[at - 1] === "$"))
      scope.reading.script(token.slice(1, -1), scope.child());
    if (language === "awk" && tokens[at + 1] === "|" && among(tokens[at + 2], 'getline "sh" "bash" "/bin/sh"'))
      scope.reading.script(literal(token) ?? "", scope.child());
    if (token === "UNBOUND_API_KEY" || (token.slice(1, -1) === "UNBOUND_API_KEY" && among(tokens[at - 1], "[ ("))) {
      scope.signal("self.key-variable");
    }
    if (tokens[at + 1] === "=" && tokens[at + 2] !== "=") {
      scope.count(REACH / 4);
      variables.set(token, textOf(argumentsAt(tokens, at + 2).flat(), variables));
    }
    const meaning = token.length > 1 ? rowFor(token, FUNCTIONS) : undefined;
    const isCall =
      tokens[at + 1] === "(" ||
      (language !== "python" &&
        language !== "any" &&
        (literal(tokens[at + 1] ?? "") !== undefined || tokens[at + 1] === "$ENV"));
    if (!meaning || !isCall || among(tokens[at - 1], "def function")) return;
    // Lists, maps and HTTP clients have methods of these names too.
    if (among(token, "remove delete") && !among(tokens[at - 2], "os fs fse File Deno FileUtils )")) return;
    scope.count(REACH / 4);
    const given = argumentsAt(tokens, at + 1);
    const values = given
      .filter((argument) => argument[0] === "args" || !among(argument[1], "= :"))
      .map((argument) => textOf(argument, variables));
    // pathlib names the path before the call, as in `Path("a").read_text()`.
    const before = tokens.slice(Math.max(at - 16, 0), at - 1);
    const isMethod = /_(?:text|bytes)$/.test(token) || (token === "unlink" && values.length === 0);
    const owner = before.includes("Path") ? before.slice(before.lastIndexOf("Path")) : before.slice(-1);
    const first = isMethod
      ? textOf(
          owner.filter((one) => !among(one, "( )")),
          variables,
        )
      : values[0];
    if (first === undefined) return;
    const record = (kind: Touch["kind"], tree = false) => {
      if (tree || first !== UNKNOWN) scope.record({ touches: [scope.touch(kind, first, tree)] });
    };

    if (meaning === "run") {
      // A regular expression has an `exec` too, and Python's runs Python.
      if (token === "exec" && before.slice(-2).includes("/")) return;
      if (first === DOWNLOADED && token === "exec") scope.signal("shell.download");
      else if (first === DOWNLOADED) return;
      else if (token === "execute" && language !== "lua")
        scope.reading.run(
          ["psql", ...(code.includes(":memory:") || !isKnown(first) ? [] : [first])],
          scope.child(),
          undefined,
        );
      else if (token === "exec" && language === "python") readCode(language, first, scope.child());
      else if (values.length > 1 && !first.includes(" ")) scope.reading.run(values, scope.child(), undefined);
      else if (first !== UNKNOWN) scope.reading.script(first, scope.child());
    } else if (meaning === "remove-tree") record("delete", true);
    else if (meaning === "remove")
      record(
        "delete",
        given.some((argument) => argument.includes("recursive")),
      );
    else if (meaning === "open") record(/^[wax>]|\+/.test(values[1] ?? "") ? "write" : "read");
    else record(meaning);
  });
}
