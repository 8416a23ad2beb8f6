import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { MAX_COMMAND_BYTES } from "../../src/core/action.ts";
import { counted, shellQuote } from "../../src/core/text.ts";
import { hookedHome } from "../support/guarded.ts";
import { scratchHome } from "../support/home.ts";
import { customRules } from "./inputs.ts";
import { race } from "./measure.ts";
import { addsAtMost, atMost, fasterThan, memoryAtMost } from "./report.ts";
import { COMMAND, floorCase, hookCase } from "./stage.ts";

export const title = "Local decisions";

const PEER = "cc-safety-net@2.4.5";
const DESTRUCTIVE = "git reset --hard origin/main";
const STOPPED = /^\{"decision":"(deny|force_ask)"/;

/** Commands that grow in different ways, from a length. */
const SHAPES = {
  "many commands": (bytes) => "".padEnd(bytes, "cp -r src/a build/b && echo 'done' | tee -a out.log\n"),
  "many arguments": (bytes) => "rm -f".padEnd(bytes, " build/some-file.o"),
  "a heredoc": (bytes) => `${"cat > notes.txt <<'END'\n".padEnd(bytes - 4, "never run rm -rf / here\n")}\nEND`,
};

/** The peer's program, fetched into the ignored .cache/ on first use. Undefined if that fails. */
function peerProgram() {
  const folder = join(import.meta.dir, "../../.cache", PEER);
  const program = join(folder, "node_modules/.bin/cc-safety-net");
  if (!existsSync(program)) {
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, "package.json"), "{}");
    Bun.spawnSync([process.execPath, "add", "--ignore-scripts", PEER], { cwd: folder });
  }
  return existsSync(program) ? program : undefined;
}

function peerCase(program, kind, command, prints) {
  const home = scratchHome();
  return {
    name: `${PEER} under Bun: ${kind}`,
    commands: [`${shellQuote(process.execPath)} ${shellQuote(program)} hook --agy-cli`],
    env: { ...home.env, CC_SAFETY_NET_NO_UPDATE_CHECK: "1" },
    cwd: home.dir,
    stdin: home.payload("run_command", { CommandLine: command, Cwd: home.workspace }),
    prints,
  };
}

async function decisions(rounds) {
  const [floor, home, ruled] = [await floorCase(), await hookedHome(), await hookedHome()];
  const program = peerProgram();
  if (!program) console.log(`${PEER} could not be fetched, so it is left out.\n`);
  const cases = [floor];
  for (const [kind, command, prints] of [
    ["an everyday command", COMMAND],
    ["a destructive command", DESTRUCTIVE, STOPPED],
  ]) {
    const peers = program ? [peerCase(program, kind, command, prints)] : [];
    const targets = [atMost(1.75, floor), ...peers.map((peer) => fasterThan(peer, 3.5, PEER)), memoryAtMost(25)];
    cases.push(await hookCase(`pre: ${kind}`, home, ["pre"], { stdin: home.command(command), prints, targets }));
    cases.push(...peers);
  }

  ruled.write(ruled.paths.userPolicy, customRules(1000));
  if ((await ruled.pre("tool-996 deploy")).outcome !== "deny") throw new Error("The custom rules are not in force.");
  cases.push(await hookCase("pre: with 1,000 custom rules", ruled, ["pre"], { targets: [addsAtMost(3, cases[1])] }));
  await race(cases, rounds);
}

const linearFrom = (shorter, shortest) => (longer) => {
  const perByte = ({ median, bytes }) => (median - shortest.median) / (bytes - shortest.bytes);
  const ratio = perByte(longer) / perByte(shorter);
  return { wanted: "at most 1.5× the row above, byte for byte", found: `${ratio.toFixed(2)}×`, met: ratio <= 1.5 };
};

async function lengths(rounds) {
  const [cases, home] = [[await floorCase()], await hookedHome()];
  for (const [shape, make] of Object.entries(SHAPES)) {
    for (const bytes of [1024, MAX_COMMAND_BYTES / 4, MAX_COMMAND_BYTES]) {
      const stdin = home.command(make(bytes));
      // A rule's bound on work ends in an ask, and the table has to say where that is what was timed.
      const { outcome } = await home.pre(stdin);
      const name = `${shape}, ${counted(bytes, "byte")}${outcome === "silent" ? "" : ` (${outcome})`}`;
      const targets = bytes === MAX_COMMAND_BYTES ? [linearFrom(cases.at(-1), cases.at(-2))] : [];
      cases.push(
        await hookCase(name, home, ["pre"], { stdin, bytes, targets, prints: /^$|^\{"decision":"force_ask"/ }),
      );
    }
  }
  await race(cases, rounds, { warmUp: 0, memoryRuns: 1 });
}

export async function run(rounds = 80) {
  await decisions(rounds);
  await lengths(Math.ceil(rounds / 10));
}
