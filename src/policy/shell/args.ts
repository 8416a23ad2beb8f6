import { among, rowFor } from "../words.ts";

/** The options that take the next word as their value, for programs where it matters which words are operands. */
const VALUED: Record<string, string> = {
  git: "-C -c --git-dir --work-tree --namespace --config-env",
  "grep egrep fgrep zgrep":
    "-e -f -m -A -B -C -d -D --regexp --file --include --exclude --exclude-dir --max-count --context",
  "rg ag ack": `-e -f -g -t -T -m -A -B -C -r -j -M --regexp --file --glob --iglob --type --type-not --replace --ignore --context
    --after-context --before-context --max-count --max-depth --color --sort`,
  sed: "-e -f --expression --file",
  awk: "-F -v -f -i",
  "jq yq": "--indent -f --from-file",
  "gh glab": "-X -f -F -R --method --repo",
  pv: "-o -s -L --output",
  aws: "--profile --region --output --endpoint-url --query --color --ca-bundle --cli-read-timeout --cli-connect-timeout",
  "redis-cli valkey-cli": "-h -p -a -n -u -s --user --pass --cacert --cert --key",
  openssl: "-in",
  "ssh-keygen": "-f -t -N -C -b -P",
  "head tail": "-n -c",
  sort: "-o -k -t -T -S --output",
  "cp mv ln install": "-t -S -m -o -g --target-directory",
  "mkdir touch truncate shred": "-m -d -r -t -s -n --size --reference --iterations",
  "scp sftp": "-i -P -o -F -J -c -l -S",
  rsync: "-e -f --rsh --exclude --include --filter --exclude-from --files-from",
  "tar bsdtar": "-f -C -T -X --file --directory --exclude",
  "zip unzip": "-x -d -P",
  curl: `-o -d -F -T -H -X -u -A -e -b -c -K -E -w -x -m --output --data --data-binary --data-raw --data-urlencode
    --json --form --upload-file --header --request --cert --key --cacert --config`,
  wget: "-O -o -P -i --output-document --post-file --body-file --directory-prefix",
  fd: "-e -t -E -d -S --extension --type --exclude --max-depth --size --changed-within --changed-before",
  "kubectl oc": "-n -f -l -o -c -k -s -p --namespace --context --kubeconfig --cluster --selector --filename --output",
  python: "-c -m -W -X",
  "node perl ruby php bun deno lua julia osascript rscript":
    "-c -e -E -m -r -W -X -I -M --eval --print --require --import",
  "sh bash zsh dash ksh ash fish csh tcsh mksh": "-o -O --rcfile --init-file",
};

/** Other names for programs. Homebrew puts a `g` before those of the GNU tools. */
const ALIASES: Record<string, string> = {
  gawk: "awk",
  mawk: "awk",
  nawk: "awk",
  nodejs: "node",
  tsx: "node",
  py: "python",
  pypy: "python",
  fdfind: "fd",
  hub: "git",
  k: "kubectl",
  kubecolor: "kubectl",
  tf: "terraform",
  opentofu: "tofu",
  "aws-cdk": "cdk",
  "aws-cli": "aws",
  awslocal: "aws",
  gsed: "sed",
  grm: "rm",
  gfind: "find",
  gdd: "dd",
  gshred: "shred",
  gxargs: "xargs",
  gtimeout: "timeout",
};

/** A program's plain name: no folder, version or Windows ending, in lower case. */
export function programName(word: string): string {
  let name = word.slice(Math.max(word.lastIndexOf("/"), word.lastIndexOf("\\")) + 1).toLowerCase();
  if (name[name.length - 4] === "." && among(name.slice(-4), ".exe .com .cmd")) name = name.slice(0, -4);
  if (name.startsWith("python")) return "python";
  if (name.indexOf("@") > 0) name = name.slice(0, name.indexOf("@"));
  return Object.hasOwn(ALIASES, name) ? (ALIASES[name] as string) : name;
}

interface Syntax {
  valued?: string;
  /** Options end at the first operand, as for a program that runs another. */
  ordered?: boolean;
  input?: string;
}

/** A command's words, sorted into options and operands. */
export class Args {
  readonly operands: string[] = [];
  /** What the command reads on stdin, if anything is sent there. */
  readonly input: string | undefined;
  /** The number of operands before `--`, or -1 without one. */
  dashesAt = -1;
  private readonly options = new Map<string, string[]>();
  /** The operands that follow an option, and so may be its value. */
  private readonly doubtful: boolean[] = [];

  constructor(
    readonly program: string,
    readonly words: string[],
    { valued = rowFor(program, VALUED) ?? "", ordered = program === "git", input }: Syntax = {},
  ) {
    this.input = input;
    let afterOption = false;
    for (let at = 0; at < words.length; at++) {
      const word = words[at] as string;
      const ended = this.dashesAt >= 0 || (ordered && this.operands.length > 0);
      if (ended || word[0] !== "-" || word === "-") {
        this.doubtful[this.operands.push(word) - 1] = afterOption && program !== "git";
        afterOption = false;
      } else if (word === "--") this.dashesAt = this.operands.length;
      else {
        const tookNext = this.readOption(word, words[at + 1] ?? "", valued);
        afterOption = !tookNext && !word.includes("=");
        if (tookNext) at++;
      }
    }
  }

  private add(name: string, value: string): void {
    const values = this.options.get(name);
    if (values) values.push(value);
    else this.options.set(name, [value]);
  }

  private readOption(word: string, next: string, valued: string): boolean {
    const equals = word.indexOf("=");
    const isValued = equals < 0 && among(word, valued);
    if (equals < 0) this.add(word, isValued ? next : "");
    else this.add(word.slice(0, equals), word.slice(equals + 1));
    if (isValued || word[1] === "-" || word.length === 2) return isValued;
    for (let at = 1; at < word.length && at !== equals; at++) {
      const letter = `-${word[at]}`;
      if (among(letter, valued)) {
        this.add(letter, word.slice(at + 1) || next);
        return at === word.length - 1;
      }
      this.add(letter, "");
    }
    return false;
  }

  /** Whether any of these options is given, alone or in a cluster, and not as in `--force=false`. */
  has(...names: string[]): boolean {
    return names.some((name) => {
      const last = this.options.get(name)?.at(-1);
      return last !== undefined && last !== "false" && last !== "none";
    });
  }

  /** As `has`, for a program that also takes the start of a long option for the whole. */
  hasAbbreviated(...names: string[]): boolean {
    return names.some((name) => {
      for (let length = name.length; length > 2; length--) if (this.has(name.slice(0, length))) return true;
      return this.has(name);
    });
  }

  /** Every value given for these options. */
  values(...names: string[]): string[] {
    return names.flatMap((name) => this.options.get(name) ?? []).filter(Boolean);
  }

  /** Whether a word or operand is one of a list, in any letter case. */
  says(list: string): boolean {
    return this.words.some((word) => among(word.toLowerCase(), list));
  }

  /**
   * The operands after some leading ones, or undefined if they don't lead. An operand that follows an option may be
   * that option's value, so it can be passed over.
   */
  after(leading: string[], matches: (wanted: string, operand: string) => boolean): string[] | undefined {
    let at = 0;
    for (const wanted of leading) {
      for (; ; at++) {
        const operand = this.operands[at];
        if (operand !== undefined && matches(wanted, operand)) break;
        if (!this.doubtful[at]) return undefined;
      }
      at++;
    }
    return this.operands.slice(at);
  }

  /** Whether the command only prints its help or version. */
  get asksForHelp(): boolean {
    if (this.words.at(-1) === "-h") return this.dashesAt < 0 && !among(this.program, "shutdown halt poweroff");
    return this.has("--help", "-help") || (this.words.length === 1 && among(this.words[0], "--version -V /?"));
  }
}

const GIT_VALUED: Record<string, string> = {
  "commit tag merge stash notes": "-m -F -u --message --file",
  "checkout switch worktree": "-b -B -c -C --orphan --conflict",
  restore: "-s --source",
  clean: "-e --exclude",
  push: "-o --push-option --repo",
  rebase: "-x --exec --onto",
  grep: "-e -f -A -B -C",
  "log show diff": "-S -G -n --grep --author",
};

/** A git command's own arguments, with its subcommand as the program. */
export function gitSubcommand({ operands }: Args): Args {
  const name = operands[0] ?? "";
  return new Args(name, operands.slice(1), { valued: rowFor(name, GIT_VALUED) ?? "", ordered: false });
}
