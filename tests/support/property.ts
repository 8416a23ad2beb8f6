import * as fc from "fast-check";

/** Checks a property with a fixed seed, so that a failure repeats. */
export function holds(...parts) {
  fc.assert(fc.property(...parts), { seed: 20270102, numRuns: 300 });
}
