import type { Call } from "../core/action.ts";

// What the spool holds. An event is redacted before it is queued, and belongs to no protocol until it is sent.

interface InTurn {
  conversation: string;
  cwd?: string;
  prompt?: string;
}

/** A tool ran. */
export interface ToolEvent extends InTurn {
  kind: "tool";
  call: Call;
  error?: string;
}

/** A turn ended. */
export interface TurnEvent extends InTurn {
  kind: "turn";
  reply: string;
}

/** Something that the gateway could not see for itself: a failure let a call by or blocked it, or a rule stopped it. */
export interface IncidentEvent {
  kind: "incident";
  conversation: string;
  incident: "bypassed" | "blocked" | "stopped" | "turn-lost";
  message: string;
}

/** A change to a repository outside the organisation was stopped. */
export interface RepositoryEvent {
  kind: "repository";
  conversation: string;
  policyId: string | number;
  repository: string;
  tool: string;
}

export type Event = ToolEvent | TurnEvent | IncidentEvent | RepositoryEvent;
