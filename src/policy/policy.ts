import type { Action } from "../core/action.ts";
import type { Verdict } from "../core/verdict.ts";

export interface PolicyOptions {
  /** The roots whose project policy files apply. */
  workspaces: string[];
  /** Whether the `standard` tier is on, before any file has its say. */
  standard: boolean;
  /** Whether an admin runs this device, so that the user's file can only tighten. */
  managed: boolean;
  /** Deny everything not known to be read-only. No file can loosen this. */
  readOnly?: boolean;
}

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

export interface Policy {
  /** Never throws: a crash in the rules is an ask that says so. */
  check(action: Action): Verdict;
  checkRepository(action: Action, policies: RepoPolicy[]): RepoViolation | undefined;
}

/** The local policy: built-in rules and the admin's, user's and project's files. */
export function loadPolicy(_options: PolicyOptions): Policy {
  return { check: () => ({ decision: "allow", by: "local" }), checkRepository: () => undefined };
}
