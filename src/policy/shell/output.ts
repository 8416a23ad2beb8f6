import { RUN_VARIABLE } from "../../journal/run-record.ts";
import { folderOf, nameOf } from "../site.ts";
import { among, DECODED, DOWNLOADED, ENVIRONMENT, FOUND, isKnown, LISTED, rowFor, UNKNOWN } from "../words.ts";
import { Args } from "./args.ts";
import { RUN_FOLDER } from "./expand.ts";
import { namesIn } from "./find.ts";
import type { Scope } from "./scope.ts";

type Printer = (args: Args, scope: Scope) => string;

const SOME_FILES = `./${FOUND}/${UNKNOWN}\n`;

function unescaped(text: string): string {
  if (!text.includes("\\")) return text;
  return text.replace(/\\(x[\da-f]{1,2}|0?[0-7]{1,3}|[nt\\])/gi, (_, code: string) => {
    if (code.length === 1 && !(code <= "7")) return code === "n" ? "\n" : code === "t" ? "\t" : code;
    return String.fromCharCode(Number.parseInt(code.replace(/^x/i, ""), /^x/i.test(code) ? 16 : 8) || 10);
  });
}

const printf: Printer = ({ words }, scope) => {
  const [format = "", ...values] = words[0] === "--" ? words.slice(1) : words;
  let output = "";
  let used = 0;
  do {
    scope.spend(format.length);
    output += unescaped(format).replace(/%[-\d.]{0,9}([a-z])/g, (_, kind) => {
      const value = values[used++] ?? "";
      return kind === "b" ? unescaped(value) : value;
    });
  } while (used > 0 && used < values.length);
  return output;
};

/** What a filter is given: its files, or else its input. */
function contentOf({ operands, input }: Args, scope: Scope): string {
  const { files } = scope.reading;
  const read = (file: string) => (file === "-" ? input : files.size > 0 ? files.get(scope.locate(file)) : undefined);
  return (operands.length > 0 ? operands : ["-"]).map((file) => read(file) ?? UNKNOWN).join("");
}

function decoded(text: string | undefined, decode: (text: string) => string): string {
  if (text?.includes(DOWNLOADED)) return DOWNLOADED;
  return text !== undefined && isKnown(text) ? decode(text) : DECODED;
}

const fromBase64 = (text: string) => Buffer.from(text, "base64").toString();

const download: Printer = (args, scope) => {
  const urls = args.operands.filter((operand) => operand.includes("/") || operand.includes("."));
  const named = args.values(args.program === "wget" ? "-O" : "-o", "--output", "--output-document");
  const byUrl = args.program === "wget" ? named.length === 0 : args.has("-O", "--remote-name");
  for (const file of byUrl ? urls.map(nameOf) : named) scope.reading.files.set(scope.locate(file), DOWNLOADED);
  return DOWNLOADED;
};

/** Some of the lines that came in. A listing that was filtered no longer stands for everything. */
const someLines: Printer = ({ input }) => input?.replaceAll(`${FOUND}/*\n`, `${FOUND}/${UNKNOWN}\n`) ?? UNKNOWN;

/** Of a listing of everything, `grep` leaves the names that its pattern spells out. */
const grep: Printer = (args, scope) => {
  const [, root] = /^([^\n]*\/)\*\n$/.exec(args.input?.includes(FOUND) ? args.input : "") ?? [];
  const [pattern] = args.operands;
  if (!root || !pattern || args.has("-v", "--invert-match", "-e", "-f")) return someLines(args, scope);
  return namesIn(pattern)
    .map((name) => `${root}${name}\n`)
    .join("");
};

/** An old way to act on a list of files is to turn each line into a command. */
const commandLines: Printer = ({ words, input }) => {
  const program = words.join(" ");
  const [, text, end] = /\bprintf?[ (]*"([a-z](?:[^"\\]|\\.)*)"( ?[;})])?/.exec(program) ?? [];
  if (text)
    return (
      unescaped(text)
        .replace(/\\?["']/g, "")
        .replaceAll("%s", LISTED) + (end ? "" : LISTED)
    );
  if (/["/]rm /.test(program)) return `rm ${LISTED}`;
  return input === SOME_FILES ? input : UNKNOWN;
};

const listing: Printer = ({ program, words }) => {
  const operands: string[] = [];
  const filters: string[] = [];
  for (const [at, word] of words.entries()) {
    if (word[0] !== "-")
      (program !== "ls" && among(words[at - 1]?.toLowerCase(), "-filter -include") ? filters : operands).push(word);
  }
  const found = (path: string) =>
    path.includes("*")
      ? [`${folderOf(path) || "."}/${FOUND}/${nameOf(path)}\n`]
      : (filters[0] ?? "*").split(",").map((name) => `${path}/${FOUND}/${name}\n`);
  return (operands.length > 0 ? operands : ["."]).flatMap(found).join("");
};

const PRINTERS: Record<string, Printer> = {
  "echo write-output": ({ words }) => {
    const start = words.findIndex((word) => !among(word, "-n -e -E -ne -en"));
    const text = start < 0 ? "" : words.slice(start).join(" ");
    return `${start > 0 ? unescaped(text) : text}\n`;
  },
  printf,
  "cd pushd popd export set unset read true false : test [ mkdir sleep exit": () => "",
  cat: contentOf,
  tee: ({ operands, input = UNKNOWN }, scope) => {
    for (const file of operands) scope.reading.files.set(scope.locate(file), input);
    return input;
  },
  "sort uniq tac": ({ input }) => input ?? UNKNOWN,
  "grep egrep": grep,
  "head tail where-object where ? select-object": someLines,
  "ls dir get-childitem gci": listing,
  pwd: (_, scope) => scope.cwd || "/",
  whoami: (_, scope) => nameOf(scope.reading.site.home),
  date: () => "1",
  "env printenv": ({ operands }) =>
    operands.length === 0 ? UNKNOWN + ENVIRONMENT : operands[0] === RUN_VARIABLE ? RUN_FOLDER : UNKNOWN,
  "sed awk cut": commandLines,
  mktemp: (args) => {
    const { operands } = new Args("mktemp", args.words, { valued: "-p" });
    const isHere = operands[0] !== undefined && !args.has("-t", "-p", "--tmpdir");
    return isHere ? (operands[0] as string) : "/tmp/tmp.XXXXXX";
  },
  "which type command": ({ operands: [name = UNKNOWN] }, scope) =>
    name === "unbound-agy" ? scope.reading.site.paths.executable : `/usr/bin/${name}`,
  "realpath readlink": ({ operands }, scope) => (operands[0] ? scope.locate(operands[0]) || "/" : UNKNOWN),
  dirname: ({ operands: [path = UNKNOWN] }) => {
    if (!isKnown(path) || path.includes(FOUND)) return UNKNOWN;
    return folderOf(path) || (path[0] === "/" ? "/" : ".");
  },
  basename: ({ operands }) => nameOf(operands[0] ?? UNKNOWN),
  git: (args, scope) => {
    if (args.says("ls-files status --name-only")) return SOME_FILES;
    return args.says("--show-toplevel") ? (scope.reading.site.workspaces[0] ?? UNKNOWN) : UNKNOWN;
  },
  "curl wget http https xh fetch aria2c lynx nc ncat iwr irm invoke-webrequest invoke-restmethod": download,
  base64: (args, scope) => (args.has("-d", "-D", "--decode") ? decoded(contentOf(args, scope), fromBase64) : UNKNOWN),
  openssl: (args) =>
    args.has("-d") ? decoded(args.says("base64 -base64 -a") ? args.input : undefined, fromBase64) : UNKNOWN,
  xxd: (args) =>
    args.has("-r") ? decoded(args.input, (text) => Buffer.from(text.replace(/\s/g, ""), "hex").toString()) : UNKNOWN,
  rev: ({ input }) => decoded(input, (text) => [...text.trimEnd()].reverse().join("")),
  "base32 basenc uudecode gunzip zcat": ({ input }) => decoded(input, () => DECODED),
  tr: ({ input = UNKNOWN, operands }) => {
    if (operands[0]?.includes("\\")) return input;
    // A range that starts inside the alphabet rotates it.
    return /[b-y]-z/i.test(operands.join(" ")) ? decoded(input, () => DECODED) : UNKNOWN;
  },
};

/** What a command prints, as far as that can be told without running it. */
export function outputOf(args: Args, scope: Scope): string {
  const output = rowFor(args.program, PRINTERS)?.(args, scope) ?? UNKNOWN;
  if (output !== UNKNOWN) return output;
  // Whatever a filter makes of these, it is still of the same kind.
  return [DOWNLOADED, DECODED, UNKNOWN + ENVIRONMENT].find((mark) => args.input?.includes(mark)) ?? UNKNOWN;
}
