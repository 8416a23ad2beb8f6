import { shellQuote } from "../../src/core/text.ts";
import { binary } from "../support/binary.ts";
import { fillJournal } from "../support/fill.ts";
import { hookedHome } from "../support/guarded.ts";
import { race } from "./measure.ts";
import { under } from "./report.ts";
import { COMMAND, floorCase } from "./stage.ts";

export const title = "`log` on a full journal";

export async function run(rounds = 60) {
  const home = await hookedHome();
  for (const command of [COMMAND, "ls", "git reset --hard"]) await home.pre(command);
  fillJournal(home);
  const executable = shellQuote(await binary());
  const cli = (args, prints) => ({ name: `\`${args}\``, commands: [`${executable} ${args}`], env: home.env, prints });

  const [floor, startUp, log] = [await floorCase(), cli("--version", /^\d/), cli("log --limit 50", /(.+\n){50}/)];
  const limit = () => 3 * floor.median + (startUp.median - floor.median);
  log.targets = [under(limit, "3× the floor plus what `--version` adds to it")];
  await race([floor, startUp, log], rounds);
}
