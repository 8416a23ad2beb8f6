import type { Failure, Verdict } from "../core/verdict.ts";
import { failureAction } from "./memory.ts";

/** The verdict on a call that the gateway could not judge: allow, unless the organisation chose fail-closed. */
export function verdictOnFailure(url: string, failure: Failure): Verdict {
  const unchecked = `Unbound could not check this: ${failure.detail}.`;
  if (failureAction(url).get() === "block") {
    const reason = `${unchecked} Your organisation blocks whatever can't be checked. Tell the user to run \`unbound-agy doctor\`.`;
    return { decision: "deny", by: "hook", reason, failure };
  }
  // The agent decides how large a call is, so size must not be a way past the gateway.
  if (failure.cause === "too-large") return { decision: "ask", by: "hook", reason: unchecked, failure };
  return { decision: "allow", by: "hook", failure };
}
