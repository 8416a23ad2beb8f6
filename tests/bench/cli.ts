import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { shellQuote } from "../../src/core/text.ts";
import { standInAgy } from "../support/agy-cli.ts";
import { binary } from "../support/binary.ts";
import { fillJournal } from "../support/fill.ts";
import { filesBelow, hookedHome } from "../support/guarded.ts";
import { KEY } from "../support/home.ts";
import { customRules, many } from "./inputs.ts";
import { evict, measure } from "./measure.ts";
import { megabytes, milliseconds, printTable } from "./report.ts";
import { COMMAND, startServers } from "./stage.ts";

export const title = "Every subcommand of one user";

const NOTE = `The usual home has 5 other hook groups, 20 rules and 6 MB of journal; a check has 100 lines, and a run 5 tool calls.
Cold runs follow dropping the executable and the home's files from the page cache, which needs GNU dd and a disk.
\`doctor\`, \`run\` and \`models\` include a stand-in agy's own time.\n`;

/** A home that has been installed and used, with everything in it `scale` times the usual size. */
async function usedHome(scale, url, caFile) {
  const home = await hookedHome();
  const group = (n) => [`tool-${n}`, { SessionStart: [{ type: "command", command: "true" }] }];
  home.write(home.paths.hooksFile, JSON.stringify(Object.fromEntries(many(5 * scale, group)), null, 2));
  home.write(home.paths.userPolicy, customRules(20 * scale), 0o600);
  const steps = many(5 * scale, (n) => ({ tool: "run_command", args: { CommandLine: `make target-${n}` } }));
  standInAgy(home, { steps: [...steps, { say: "All done. ".repeat(100 * scale) }] });
  const install = () => home.run(["install", "--api-key", KEY, "--gateway-url", url, "--ca-file", caFile]);
  await install();
  for (const command of [COMMAND, "ls", "echo forbidden"]) await home.pre(command);
  fillJournal(home, { bytesEach: 750_000 * scale });
  return Object.assign(home, { install });
}

function subcommands(home, spare, scale) {
  const lines = many(100 * scale, (n) => `${JSON.stringify({ command: `${COMMAND} ${n}` })}\n`).join("");
  const uninstall = () => spare.run(["uninstall"]);
  return [
    ["--version"],
    ["--help"],
    ["install", { home: spare, before: uninstall }],
    ["install", { note: ", nothing to change" }],
    ["install --dry-run"],
    ["uninstall", { home: spare, before: spare.install }],
    ["doctor"],
    ["log", { args: `log --limit ${50 * scale}` }],
    ["log --decision ask", { note: ", no match" }],
    ["log --summary", { args: "log --summary --since 30d" }],
    ["check", { args: `check ${shellQuote(many(scale, () => COMMAND).join("; "))}` }],
    ["check --stdin", { stdin: lines }],
    ["check --rules"],
    ["run", { args: `run ${shellQuote("Build every target. ".repeat(10 * scale))}` }],
    ["models"],
  ].map(([name, options]) => ({ args: name, home, ...options, name: `\`${name}\`${options?.note ?? ""}` }));
}

export async function run(rounds = 3) {
  const servers = startServers();
  const { url, env, root } = await servers.connected("pretool");
  // Pages that a running relay has mapped can't be dropped, so the cold runs have an executable to themselves.
  const coldExecutable = join(root, "unbound-agy");
  copyFileSync(await binary(), coldExecutable);

  const columns = [];
  for (const scale of [1, 10]) {
    const used = () => usedHome(scale, url, env.SSL_CERT_FILE);
    const list = subcommands(await used(), await used(), scale);
    const casesFor = (executable, prepare) =>
      list.map(({ args, home, before, ...rest }) => ({
        ...rest,
        commands: [`${shellQuote(executable)} ${args}`],
        env: home.env,
        cwd: home.workspace,
        prints: /\S/,
        async before() {
          await before?.();
          prepare?.(home);
        },
      }));
    const chill = (home) => evict([coldExecutable, ...filesBelow(home.dir)]);
    const [warm, cold] = [casesFor(await binary()), casesFor(coldExecutable, chill)];
    await measure(warm, rounds, { warmUp: 1, memoryRuns: 1 });
    await measure(cold, Math.ceil(rounds / 2), { warmUp: 0, memoryRuns: 0 });
    columns.push(warm, cold);
  }

  console.log(`Medians of ${rounds} warm and ${Math.ceil(rounds / 2)} cold rounds. ${NOTE}`);
  const rows = columns[0].map(({ name }, row) => [
    name,
    ...columns.map((cases) => milliseconds(cases[row].median)),
    ...[columns[0], columns[2]].map((cases) => megabytes(cases[row].peak)),
  ]);
  printTable(["Command", "Usual", "Usual, cold", "Tenfold", "Tenfold, cold", "Peak memory", "Peak, tenfold"], rows);
}
