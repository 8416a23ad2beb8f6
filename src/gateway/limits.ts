import type { Failure } from "../core/verdict.ts";

// The agent chooses a call's shape. One that would crash or stall a gateway must not pass as the gateway's failure.

const MAX_REQUESTS = 32;
const MAX_CHARACTERS = 16 * 1024 * 1024;
const MAX_DEPTH = 100;

const tooLarge = (what: string): Failure => ({ cause: "too-large", detail: `the call ${what}` });

/** Why the requests for one call are too much to send, if they are. */
export function excessOf(requests: object[]): Failure | undefined {
  if (requests.length > MAX_REQUESTS) return tooLarge(`has more than ${MAX_REQUESTS} targets`);
  let size = 0;
  function excessIn(value: unknown, depth: number): Failure | undefined {
    size += typeof value === "string" ? value.length : 1;
    if (size > MAX_CHARACTERS) return tooLarge("is over the limit of 16 MiB for the gateway");
    if (typeof value !== "object" || value === null) return undefined;
    if (depth > MAX_DEPTH) return tooLarge(`is nested more than ${MAX_DEPTH} levels deep`);
    for (const inner of Object.values(value)) {
      const excess = excessIn(inner, depth + 1);
      if (excess) return excess;
    }
    return undefined;
  }
  return excessIn(requests, 0);
}
