import type { Verdict } from "../core/verdict.ts";
import { verdictOf } from "./judge.ts";
import { nativePath } from "./links.ts";
import { originOf } from "./origin.ts";
import { gitSubcommand } from "./shell/args.ts";
import { gitOnlyReads } from "./shell/git-reads.ts";
import { locate, type Site } from "./site.ts";
import { changes, type Step } from "./step.ts";
import { among } from "./words.ts";

/** A gateway's rule that only one organisation's repositories may be changed. */
export interface RepoPolicy {
  id: string | number;
  organisation: string;
}

/** A change to a checkout that no RepoPolicy covers. */
export interface RepoViolation {
  verdict: Verdict;
  policyId: string | number;
  /** As in `owner/name`. */
  repository: string;
}

/** Subcommands of git that change no checkout's work or history, though they are not read-only. */
const NEUTRAL_GIT = "clone fetch ls-remote help archive fsck";

function changedPaths({ command, touches, cwd }: Step, site: Site): string[] {
  const paths = touches.filter(changes).map(({ path }) => path);
  if (command?.program !== "git" || command.operands.length === 0) return paths;
  const own = gitSubcommand(command);
  if (among(own.program, NEUTRAL_GIT) || own.asksForHelp || own.has("--dry-run") || gitOnlyReads(own)) return paths;
  if (own.program === "config" && own.has("--global", "--system")) return paths;
  const folder = command.values("-C").reduce((from, to) => locate(to, from, site), cwd);
  const named = command.values("--git-dir", "--work-tree").map((path) => locate(path, folder, site));
  return [...paths, ...(named.length > 0 ? named : [folder])];
}

/** The first step that changes a checkout whose origin is outside every listed organisation. */
export function repositoryViolation(steps: Step[], site: Site, policies: RepoPolicy[]): RepoViolation | undefined {
  const organisations = policies.map(({ organisation }) => organisation.trim());
  const seen = new Set<string>();
  for (const step of steps) {
    for (const path of step.remote ? [] : changedPaths(step, site)) {
      const native = seen.has(path) ? undefined : nativePath(path, site);
      seen.add(path);
      const repository = native && originOf(native);
      if (!repository || organisations.some((name) => repository.toLowerCase().startsWith(`${name.toLowerCase()}/`)))
        continue;
      const reason = `This changes a checkout of ${repository}, and only repositories of ${organisations.join(", ")} may be changed.`;
      const rule = {
        id: "repository.outside-organisation",
        reason,
        instead: "read it without changing it, or ask the user to fork it there",
      };
      return {
        verdict: verdictOf("deny", rule, "gateway", step.text),
        policyId: (policies[0] as RepoPolicy).id,
        repository,
      };
    }
  }
  return undefined;
}
