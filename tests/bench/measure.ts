// A case is `{name, commands, env, stdin?, cwd?, before?, prints?, targets?}`. Its commands are timed together.
import { counted } from "../../src/core/text.ts";
import { seeded } from "../support/random.ts";
import { printCases } from "./report.ts";

// Lets what the last case left to the relay finish, so that it slows neither the next case nor the floor.
const SETTLE_MS = 4;

const GNU_TIME = [Bun.which("gtime"), Bun.which("time")].find(
  (path) => path && Bun.spawnSync([path, "-f", "%M", "true"]).success,
);

/** Runs a case once, and refuses a run that did not do its work: a failure is often the fastest path. */
async function run(each, wrapper = []) {
  await each.before?.();
  await Bun.sleep(SETTLE_MS);
  const stdin = Buffer.from(typeof each.stdin === "object" ? JSON.stringify(each.stdin) : (each.stdin ?? ""));
  const options = { stdin, env: each.env, cwd: each.cwd };
  const started = performance.now();
  const results = each.commands.map((command) => Bun.spawnSync([...wrapper, "/bin/sh", "-c", command], options));
  const ms = performance.now() - started;

  const peaks = results.map(({ stdout, stderr, exitCode }) => {
    const [output, peak] = `${stdout}${stderr}`.split("peak-kib=");
    if (exitCode !== 0 || !(each.prints ?? /^$/).test(output)) {
      throw new Error(`"${each.name}" exited ${exitCode} and printed: ${output.slice(0, 2000)}`);
    }
    return Number(peak) * 1024;
  });
  return { ms, peak: Math.max(...peaks) };
}

// A child's own maxRSS starts at its parent's, so a small process has to stand between this one and the command.
async function peakOf(each, runs) {
  const peaks = [];
  while (GNU_TIME && peaks.length < runs) peaks.push((await run(each, [GNU_TIME, "-f", "peak-kib=%M"])).peak);
  return peaks.length > 0 ? Math.max(...peaks) : undefined;
}

/** Runs every case once a round, in a new order each time, and gives each its `median`, `p99` and `peak`. */
export async function measure(cases, rounds, { warmUp = 3, memoryRuns = 3 } = {}) {
  const random = seeded(1);
  const samples = new Map(cases.map((each) => [each, []]));
  for (let round = -warmUp; round < rounds; round++) {
    const shuffled = cases.map((each) => [random(), each]).sort(([a], [b]) => a - b);
    for (const [, each] of shuffled) {
      const { ms } = await run(each);
      if (round >= 0) samples.get(each).push(ms);
    }
  }
  for (const [each, times] of samples) {
    times.sort((a, b) => a - b);
    const quantile = (share) => times[Math.ceil(share * times.length) - 1];
    Object.assign(each, { median: quantile(0.5), p99: quantile(0.99), peak: await peakOf(each, memoryRuns) });
  }
}

/** Measures cases and prints their table. The first is the floor. */
export async function race(cases, rounds, options) {
  await measure(cases, rounds, options);
  console.log(`${counted(rounds, "round")}.\n`);
  printCases(cases);
}

/** Drops files from the page cache, where GNU dd can and no process has them mapped. */
export function evict(files) {
  const script = 'sync "$@"; for file; do dd if="$file" iflag=nocache count=0; done';
  Bun.spawnSync(["/bin/sh", "-c", script, "sh", ...files]);
}
