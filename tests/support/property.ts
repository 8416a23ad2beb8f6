import * as fc from "fast-check";

/** Checks a property with a fixed seed, so that a failure repeats. Await it: a failure is a rejection. */
export function holds(...parts) {
  return fc.assert(fc.property(...parts), { seed: 20270102, numRuns: 300 });
}
