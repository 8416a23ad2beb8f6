// bun run stress [--calls N] [--seed N] [protocol…]
import { parseArgs } from "node:util";
import { runCleanups } from "../support/cleanup.ts";
import { PROTOCOLS } from "../support/gateway.ts";
import { stress } from "../support/stress.ts";
import { printTable } from "./report.ts";
import { inScratch } from "./scratch.ts";

const { values, positionals } = parseArgs({
  options: { calls: { type: "string", default: "10000" }, seed: { type: "string", default: "1" } },
  allowPositionals: true,
});
const [calls, seed] = [Number(values.calls), Number(values.seed)];
if (!(calls > 0) || !Number.isInteger(seed) || positionals.some((name) => !PROTOCOLS.includes(name))) {
  console.error(`Usage: bun run stress [--calls N] [--seed N] [${PROTOCOLS.join(" | ")}]`);
  process.exit(2);
}

await inScratch(async () => {
  const rows = [];
  for (const protocol of positionals.length > 0 ? positionals : PROTOCOLS) {
    const { problems, ...counts } = await stress({ protocol, calls, seed, hangs: true });
    await runCleanups();
    for (const problem of problems) console.error(`${protocol}: ${problem}`);
    if (problems.length > 0) process.exitCode = 1;
    rows.push([protocol, ...Object.values(counts), problems.length]);
  }
  const columns = ["Calls", "Denies", "Events", "Outages", "Relay kills", "Installs", "Slowest hook, ms", "Problems"];
  printTable(["Protocol", ...columns], rows);
});
