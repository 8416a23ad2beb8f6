import { among } from "../words.ts";
import type { Args } from "./args.ts";

const READS = `status diff log show blame annotate grep ls-files ls-tree cat-file rev-parse rev-list describe shortlog
  merge-base name-rev show-ref show-branch for-each-ref diff-tree diff-files diff-index whatchanged count-objects
  check-ignore check-attr cherry range-diff version`;

const LISTING_OPTIONS = `-a -r -v -vv -av -avv -l -n --list --all --remotes --verbose --show-current --contains --no-contains
  --merged --no-merged --points-at --sort --format --color --no-color`;

const lists = (args: Args) =>
  args.words.every((word) => word[0] !== "-" || among(word.split("=")[0], LISTING_OPTIONS)) &&
  (args.operands.length === 0 || args.has("-l", "--list", "--contains", "--merged", "--no-merged", "--points-at"));

/** Whether a git subcommand, as `gitSubcommand` gives it, leaves the repository as it is. */
export function gitOnlyReads(args: Args): boolean {
  const [first] = args.words;
  switch (args.program) {
    case "branch":
    case "tag":
      return lists(args);
    case "remote":
      return args.operands.length === 0 || first === "get-url";
    case "config": {
      const options = args.words.filter((word) => word[0] === "-");
      const isPlain = options.every((word) =>
        among(word, "--get --get-all --get-regexp -l --list --global --local --show-origin"),
      );
      const [action] = args.operands;
      const gets = /^(?:--get|-l|--list)/.test(args.words.find((word) => !among(word, "--global --local")) ?? "");
      return (
        isPlain &&
        (gets ||
          among(action, "get list") ||
          (args.operands.length === 1 && action === args.words.at(-1) && action?.includes(".") === true))
      );
    }
    case "stash":
    case "worktree":
    case "notes":
      return among(first, "list show");
    case "submodule":
      return first === undefined || first === "status";
    case "reflog":
      return !args.says("expire delete drop write");
    default:
      return among(args.program, READS);
  }
}
