import { nameOf } from "../site.ts";
import type { Touch } from "../step.ts";
import { among, FOUND, rowFor } from "../words.ts";
import { Args, gitSubcommand } from "./args.ts";
import type { Scope } from "./scope.ts";

type Add = (kind: Touch["kind"], words: (string | undefined)[], tree?: boolean) => Touch[];
type Effect = (args: Args, add: Add) => unknown;

const isRecursive = (args: Args) => args.hasAbbreviated("-r", "-R", "--recursive");
const isRemote = (word: string) => /^[^/]{2,}?:/.test(word.slice(0, 256));

/** The operands after the first, which is a pattern or a program unless an option gave that. */
const afterScript = (args: Args) =>
  args.operands.slice(args.has("-e", "-f", "--regexp", "--expression", "--file") ? 0 : 1);

function transfer(args: Args, add: Add, sourceKind: Touch["kind"], tree: boolean): void {
  const [folder] = args.values("-t", "--target-directory");
  const sources = folder === undefined ? args.operands.slice(0, -1) : args.operands;
  const target = folder ?? args.operands.at(-1);
  if (target === undefined) return;
  // A copy that keeps a secret's name beside it shows nothing, and is as well guarded as the original.
  const isBackup = (source: string) =>
    nameOf(source)[0] === "." && target.startsWith(`${source}.`) && !/example|sample|template/.test(target);
  for (const source of sources.filter((one) => !isRemote(one))) {
    for (const touch of add(sourceKind, [source], tree)) touch.quiet = isBackup(source);
  }
  if (isRemote(target)) return;
  add("write", [target]);
  if (!target.startsWith("/dev/"))
    add(
      "write",
      sources.map((source) => `${target}/${nameOf(source)}`),
      tree,
    );
}

const search: Effect = (args, add) => {
  if (args.has("--files")) return;
  const tree = !args.program.endsWith("grep") || isRecursive(args);
  const files = afterScript(args);
  const showsText = !args.has("-l", "-L", "-q", "-c", "--quiet", "--count", "--files-with-matches");
  const query = args.values("-e", "--regexp")[0] ?? args.operands[0];
  const paths = files.length === 0 && tree && args.input === undefined ? ["."] : files;
  for (const touch of add("read", paths, tree)) Object.assign(touch, { query, quiet: !showsText });
  add("read", args.values("-f", "--file"));
};

const tar: Effect = (given, add) => {
  const [first = "", ...rest] = given.words;
  const modern = first[0] === "-" ? first : `-${first.replace("f", "")}${first.includes("f") ? "f" : ""}`;
  const args = new Args("tar", [modern, ...rest]);
  const [folder] = args.values("-C", "--directory");
  if (args.has("-x", "--extract")) return add("write", [folder ?? "."], true);
  if (!args.has("-c", "-r", "-u", "--create", "--append")) return;
  const sources = args.operands.map((path) => (folder && !among(path[0], "/ ~") ? `${folder}/${path}` : path));
  add(args.has("--remove-files") ? "delete" : "read", sources, true);
  return add("write", args.values("-f", "--file"));
};

const git: Effect = (args, add) => {
  const own = gitSubcommand(args);
  const inFolder = (path: string) => (among(path[0], "/ ~") ? path : [...args.values("-C"), path].join("/"));
  if (among(own.program, "show cat-file diff blame grep log") && !own.has("--stat", "--name-only", "--oneline")) {
    const paths =
      own.program === "grep" ? afterScript(own) : own.program === "log" && !own.has("-p") ? [] : own.operands;
    add(
      "read",
      paths.filter((path) => path[0] !== ":").map((path) => inFolder(path.slice(path.indexOf(":") + 1))),
    );
  }
  if (among(own.program, "rm mv") && !own.has("--cached")) add("move", own.operands.map(inFolder), true);
  if (own.program === "config") add("write", own.has("-f", "--file") ? own.operands.slice(0, 1) : []);
  if (own.program === "clone" && own.operands.length > 1) add("write", own.operands.slice(-1).map(inFolder));
  if (own.program === "add" && own.has("-f", "--force")) add("read", own.operands.map(inFolder));
  add("write", own.values("--output"));
};

const EFFECTS: Record<string, Effect> = {
  "rm srm": (args, add) => add("delete", args.operands, isRecursive(args)),
  "rimraf del-cli": ({ operands }, add) => add("delete", operands, true),
  unlink: ({ operands }, add) => add("delete", operands),
  rmdir: ({ operands }, add) => add("attributes", operands),
  "trash trash-put": ({ operands }, add) => add("move", operands, true),
  mv: (args, add) =>
    args.operands.at(-1) === "/dev/null"
      ? add("delete", args.operands.slice(0, -1), true)
      : transfer(args, add, "move", true),
  "cp install scp ditto": (args, add) =>
    args.program === "install" && args.has("-d")
      ? add("attributes", args.operands)
      : transfer(args, add, "read", isRecursive(args) || args.has("-a")),
  ln: (args, add) => transfer(args, add, "mention", true),
  rsync: (args, add) => {
    if (args.has("-n", "--dry-run")) return;
    transfer(args, add, "read", true);
    const [target, source] = [args.operands.at(-1), args.operands.at(-2)];
    if (!target || !source || !args.words.some((word) => word.startsWith("--del"))) return;
    const folder = isRemote(target) ? `/${target}` : target;
    add("delete", [source.endsWith("/") ? folder : `${folder}/${nameOf(source)}`], true);
  },
  "chmod chown chgrp chattr chflags setfacl": (args, add) =>
    add(
      "attributes",
      args.operands.filter((word, at) => at > 0 || word.includes("/") || args.operands.length === 1),
      args.hasAbbreviated("-R", "--recursive"),
    ),
  "mkdir touch": ({ operands }, add) => add("attributes", operands),
  truncate: ({ operands }, add) => operands.map((path) => add(path.includes(FOUND) ? "delete" : "write", [path])),
  pv: (args, add) => add("read", args.operands).concat(add("write", args.values("-o", "--output"))),
  "tee sponge shred wipe sudoedit": (args, add) => {
    for (const touch of add("write", args.operands))
      touch.change = args.has("-a") ? undefined : { content: args.input };
  },
  "vi vim nvim nano emacs ed ex": ({ operands }, add) => add("read", operands).concat(add("write", operands)),
  "dd dcfldd dc3dd sg_dd ddpt": ({ words }, add) => {
    const named = (key: string) => words.filter((word) => word.startsWith(key)).map((word) => word.slice(key.length));
    return add("read", named("if=")).concat(add("write", named("of=")));
  },
  "sed awk yq jq": (args, add) => {
    const inPlace = args.program !== "jq" && args.has("-i", "--in-place", "--inplace");
    // Each of these comes with two words that are not files.
    const named = args.words.filter((word) => among(word, "--arg --argjson --slurpfile --rawfile")).length * 2;
    const files = afterScript(args).slice(
      named + (args.program === "yq" && among(args.operands[0], "e eval ea eval-all") ? 1 : 0),
    );
    return add(inPlace ? "write" : "read", files);
  },
  "perl ruby": (args, add) => add(args.has("-i") ? "write" : args.has("-n", "-p") ? "read" : "mention", args.operands),
  "grep egrep fgrep zgrep rg ag ack": search,
  sort: (args, add) => add("read", args.operands).concat(add("write", args.values("-o", "--output"))),
  [`cat tac nl head tail less more most bat batcat view strings xxd od hexdump hd base64 base32 cut paste uniq rev fold
    fmt pr column expand diff sdiff comm join zcat iconv envsubst shuf split xclip json.tool mail mailx mutt croc wormhole ffsend`]:
    (args, add) => add("read", args.operands, args.program === "diff"),
  "gzip bzip2 xz zstd": (args, add) => add(args.has("-c", "--stdout") ? "read" : "move", args.operands),
  "tar bsdtar": tar,
  "zip 7z 7za": ({ operands }, add) => add("read", operands.slice(1), true),
  unzip: (args, add) => (args.has("-l", "-t", "-p") ? [] : add("write", [args.values("-d")[0] ?? "."], true)),
  patch: ({ operands }, add) => add("write", [operands[0] ?? "."]),
  curl: (args, add) => {
    const data = args.values("-d", "-F", "-H", "--data", "--data-binary", "--data-urlencode", "--json", "--form");
    const attached = data.map((value) => /^(?:[\w-]*=?@|[\w-]+=<)([^;]+)/.exec(value)?.[1]);
    const local = args.operands.filter((url) => url.startsWith("file://")).map((url) => url.slice(7));
    add("read", [...attached, ...local, ...args.values("-T", "--upload-file")]);
    return add("write", args.values("-o", "--output"));
  },
  wget: (args, add) =>
    add("read", args.values("--post-file", "--body-file", "-i")).concat(
      add("write", args.values("-O", "--output-document")),
    ),
  "http https xh": ({ operands }, add) =>
    add(
      "read",
      operands.map((item) => /^[\w-]*=?@(.+)/.exec(item)?.[1]),
    ),
  "gpg gpg2 age": (args, add) =>
    args.has("-c", "-e", "-r", "--symmetric", "--encrypt") && add("read", args.operands.slice(-1)),
  "docker podman kubectl oc": (args, add) =>
    args.operands[0] === "cp" &&
    add(
      "read",
      args.operands.slice(1, -1).filter((word) => !isRemote(word)),
      true,
    ),
  "aws gsutil gcloud az azcopy s3cmd rclone gh": (args, add) => {
    const sent = args.says("cp sync copy copyto put upload gist")
      ? args.operands.slice(1, args.says("gist upload") ? undefined : -1)
      : [];
    return add(
      "read",
      sent.filter((word) => !isRemote(word)),
      true,
    );
  },
  openssl: (args, add) => {
    const shows = args.says("base64 enc rsa pkey ec") && !args.says("-pubout -pubin -out -check -modulus");
    return add(shows ? "read" : "mention", args.values("-in"));
  },
  "ssh-keygen": (args, add) => {
    // It asks before it overwrites the default key, unless an answer is piped to it.
    const [file = args.input && "~/.ssh/id_ed25519"] = args.values("-f");
    add(args.has("-l", "-y", "-F", "-R", "-e", "-B", "-L", "-Y") ? "mention" : "write", [file]);
  },
  git,
  [`echo printf ls tree stat file du df wc test [ cd pushd find fd realpath readlink dirname basename which type eval
    sha256sum shasum md5sum unbound-agy sh bash zsh sudo env command time timeout nohup nice exec xargs export`]:
    () => {},
};

/** What a command does to files. Of a program that is not in the table we know only which paths it names. */
export function touchesOf(args: Args, scope: Scope): Touch[] {
  const touches: Touch[] = [];
  const add: Add = (kind, words, tree) => {
    const added = words.flatMap((word) => (word && word !== "-" ? [scope.touch(kind, word, tree)] : []));
    for (const touch of added) touches.push(touch);
    return added;
  };
  const effect = rowFor(args.program, EFFECTS);
  if (effect) effect(args, add);
  else {
    const isOurs = scope.cwd.includes(".unbound");
    const paths = args.words.filter((word) => (isOurs || word.includes("unbound")) && !word.includes(" "));
    add(
      "mention",
      paths.map((word) => word.slice(word.indexOf("=") + 1)),
    );
  }
  return touches;
}
