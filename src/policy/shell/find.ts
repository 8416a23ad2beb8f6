import { among, EMPTY, FOUND, UNKNOWN } from "../words.ts";
import type { Args } from "./args.ts";

/** What a `find` or `fd` picks, as paths with the FOUND mark, and what it does with them. */
export interface Search {
  roots: string[];
  printed: string[];
  deleted: string[];
  written: string[];
  commands: { words: string[]; items: string[] }[];
}

/** Tests and options that leave the choice of files as good as whole, by the number of values they take. */
const NEUTRAL: Record<string, number> = {
  "-type": 1,
  "-xtype": 1,
  "-maxdepth": 1,
  "-mindepth": 1,
  "-regextype": 1,
  "-printf": 1,
  "-depth": 0,
  "-xdev": 0,
  "-mount": 0,
  "-follow": 0,
  "-a": 0,
  "-and": 0,
  "-true": 0,
  "-print": 0,
  "-print0": 0,
  "-ls": 0,
};

/** The names that a branch of the expression is confined to. `*` is every file, and UNKNOWN some of them. */
type Names = string[];

const isConfined = (names: Names) => names.every((name) => name !== "*" && name !== UNKNOWN);

function both(first: Names, second: Names): Names {
  // A folder from `-path`, and a name in it.
  if (first.length === 1 && first[0]?.includes("/") && isConfined(second) && second[0] !== EMPTY)
    return second.map((name) => `${first[0]}/${name}`);
  if (isConfined(first) && (!isConfined(second) || second[0] === EMPTY)) return first;
  return isConfined(second) || first.includes("*") ? second : first;
}

/** The names that a regular expression such as `.*\.\(o\|a\)` or `__pycache__|\.pyc$` comes to. */
export function namesIn(expression: string): Names {
  const [, before = "", choices = "", end = ""] =
    /^\^?(?:\.[*+])?([./]?)\(?([^()]*)\)?(\$?)$/.exec(expression.slice(0, 256).replaceAll("\\", "")) ?? [];
  return choices.split("|").map((choice) => {
    const [, name, isAnchored] = /^\/?([\w.[\]]+)(\$?)$/.exec(before + choice + end) ?? [];
    // Unanchored, a short name is part of too many others.
    if (!name || !(isAnchored || name.length > 8 || name.startsWith(".py"))) return UNKNOWN;
    return name[0] === "." && name.length < 8 ? `*${name}` : name;
  });
}

/** Reads the expression of a `find`. */
export function readFind({ words }: Args, spend: (work: number) => void): Search {
  let at = 0;
  while (among(words[at], "-H -L -P -E -X -x -s -d -f -O1 -O2 -O3 --")) at++;
  const roots: string[] = [];
  for (; at < words.length && words[at]?.[0] !== "-" && !among(words[at], "( !"); at++) roots.push(words[at] as string);
  if (roots.length === 0) roots.push(".");
  const findsOnlyFolders = words[words.indexOf("-type") + 1] === "d";
  const search: Search = { roots, printed: [], deleted: [], written: [], commands: [] };
  const items = (names: Names) => {
    spend(roots.length * names.length * 32);
    return roots.flatMap((root) => names.map((name) => `${root}/${FOUND}/${name}`));
  };

  function alternatives(outer: Names): Names {
    const passed: Names = [];
    let names = outer;
    let negated = false;
    for (let word = words[at++]; word !== undefined && word !== ")"; word = words[at++]) {
      let picked: Names = ["*"];
      if (word === "!" || word === "-not") {
        negated = !negated;
        continue;
      }
      if (among(word, "-o -or ,")) {
        for (const name of names) passed.push(name);
        names = outer;
      } else if (word === "(") picked = alternatives(negated ? ["*"] : names);
      else if (among(word, "-name -iname -path -ipath -wholename")) picked = [words[at++] || UNKNOWN];
      else if (word === "-regex" || word === "-iregex") picked = namesIn(`${words[at++]?.replace(/\$$/, "")}$`);
      else if (word === "-empty") picked = [findsOnlyFolders ? EMPTY : UNKNOWN];
      else if (word === "-delete") for (const item of items(names)) search.deleted.push(item);
      else if (among(word, "-exec -execdir -ok -okdir rm")) {
        // After a mistyped `-exec`, what was meant is still plain.
        const start = word === "rm" ? at - 1 : at;
        while (at < words.length && words[at] !== ";" && !(words[at] === "+" && words[at - 1] === "{}")) at++;
        search.commands.push({ words: words.slice(start, at++), items: items(names) });
      } else if (word === "-prune") {
        if (among(words[at], "-o -or")) names = [];
      } else if (among(word, "-fprint -fprint0 -fprintf -fls")) search.written.push(words[at++] ?? "");
      else if (Object.hasOwn(NEUTRAL, word)) at += NEUTRAL[word] ?? 0;
      else if (word[0] === "-") picked = [UNKNOWN];
      spend(names.length);
      if (names.length > 0) names = both(names, negated ? [UNKNOWN] : picked);
      negated = false;
    }
    return passed.concat(names);
  }

  const format = words.includes("-printf") ? (words[words.indexOf("-printf") + 1] ?? "") : "";
  while (at < words.length || search.printed.length === 0) {
    const names = alternatives(["*"]);
    search.printed = items(names.length > 0 && !format.includes("%h") ? names : [UNKNOWN]);
  }
  const command = /^[a-z][\w -]* /.exec(format.slice(0, 64))?.[0] ?? "";
  search.printed = search.printed.map((path) => command + path);
  return search;
}

/** Reads an `fd` command, whose own words end where the command that it runs begins. */
export function readFd(own: Args, command: string[]): Search {
  const [pattern, ...folders] = own.operands;
  const roots = folders.length > 0 ? folders : ["."];
  const extensions = own.values("-e", "--extension").map((extension) => `*.${extension}`);
  const name = pattern === undefined || pattern === "." ? "*" : pattern.replace(/[\\^$]/g, "");
  const printed = roots.flatMap((root) =>
    (extensions.length > 0 ? extensions : [name]).map((one) => `${root}/${FOUND}/${one}`),
  );
  const words = command.some((word) => word.includes("{}")) ? command : [...command, "{}"];
  return { roots, printed, deleted: [], written: [], commands: command.length > 0 ? [{ words, items: printed }] : [] };
}
