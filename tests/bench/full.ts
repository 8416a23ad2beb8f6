import { eventCopier, fillJournal, SPOOL_CAP } from "../support/fill.ts";
import { PROTOCOLS } from "../support/gateway.ts";
import { race } from "./measure.ts";
import { atMost, memoryAtMost } from "./report.ts";
import { demandChecked, floorCase, hookCase, startServers } from "./stage.ts";

export const title = "Hooks, with a full journal and a full spool";

export async function run(rounds = 100) {
  const servers = startServers();
  const [cases, homes] = [[await floorCase()], []];
  for (const protocol of PROTOCOLS) {
    const [empty, full] = [await servers.connected(protocol), await servers.connected(protocol)];
    homes.push(empty, full);
    await full.trouble("refuses events");
    (await eventCopier(full))(SPOOL_CAP);
    fillJournal(full);
    for (const hook of ["pre", "post"]) {
      const usual = await hookCase(`${protocol}: ${hook}, empty`, empty, [hook]);
      const targets = [atMost(1.1, usual, "the empty case"), memoryAtMost(25)];
      cases.push(usual, await hookCase(`${protocol}: ${hook}, full`, full, [hook], { targets }));
    }
  }
  // Writing the filling out to disk is not the hooks' work.
  Bun.spawnSync(["sync"]);
  await race(cases, rounds);
  demandChecked(homes);
}
