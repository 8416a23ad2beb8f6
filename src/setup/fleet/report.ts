import type { UserOutcome } from "./children.ts";
import type { Outcome } from "./job.ts";

const BAD: readonly Outcome["status"][] = ["failed", "missing", "tampered"];

/** How an `mdm` command went, for the device's own files and for each user. */
export interface FleetReport {
  ok: boolean;
  device: Outcome;
  users: UserOutcome[];
}

/** Whether an outcome needs an admin's attention. */
export function isBad({ status }: Outcome): boolean {
  return BAD.includes(status);
}

/** A report, which is ok if nothing in it is bad. */
export function reportOf(device: Outcome, users: UserOutcome[]): FleetReport {
  return { ok: ![device, ...users].some(isBad), device, users };
}
