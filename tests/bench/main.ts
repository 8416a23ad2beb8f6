// bun run bench [--rounds N] [section…]
import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { runCleanups } from "../support/cleanup.ts";
import { printTable, verdicts } from "./report.ts";
import { inScratch } from "./scratch.ts";

const SECTIONS = ["hooks", "distant", "full", "relay", "policy", "log", "cli", "mdm", "run"];

const { values, positionals } = parseArgs({ options: { rounds: { type: "string" } }, allowPositionals: true });
if (!/^[1-9]\d*$/.test(values.rounds ?? "1") || positionals.some((name) => !SECTIONS.includes(name))) {
  console.error(`Usage: bun run bench [--rounds N] [${SECTIONS.join(" | ")}]…`);
  process.exit(2);
}

await inScratch(async () => {
  console.log(`${cpus().length} × ${cpus()[0].model}, ${process.platform} ${process.arch}, Bun ${Bun.version}.`);
  console.log("Whole processes through `sh -c`, in shuffled rounds. Peak memory needs GNU time; 1 MB is 10⁶ bytes.\n");
  for (const name of positionals.length > 0 ? positionals : SECTIONS) {
    const section = await import(`./${name}.ts`);
    console.log(`## ${section.title}\n`);
    await section.run(values.rounds && Number(values.rounds));
    await runCleanups();
  }
  const missed = verdicts.filter(({ met }) => !met).map(({ subject, wanted, found }) => [subject, wanted, found]);
  if (verdicts.length > 0) console.log(`## ${verdicts.length - missed.length} of ${verdicts.length} targets met\n`);
  if (missed.length > 0) printTable(["Missed", "Target", "Measured"], missed);
});
