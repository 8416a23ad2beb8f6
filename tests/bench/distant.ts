import { PROTOCOLS } from "../support/gateway.ts";
import { race } from "./measure.ts";
import { fasterThan } from "./report.ts";
import { baselineCase, demandChecked, floorCase, hookCase, startServers } from "./stage.ts";

export const title = "Hooks, with a TLS gateway 40 ms away";

const DISTANT = { roundTripMs: 40 };

export async function run(rounds = 20) {
  const servers = startServers();
  const url = await servers.gateway("antigravity", DISTANT);
  const [pre, whole] = [baselineCase("pre", url, ["pre"]), baselineCase("pre and post", url, ["pre", "post"])];
  const [cases, homes] = [[await floorCase(), pre, whole], []];
  for (const protocol of PROTOCOLS) {
    const home = await servers.connected(protocol, DISTANT);
    homes.push(home);
    cases.push(
      await hookCase(`${protocol}: pre`, home, ["pre"], { targets: [fasterThan(pre, 4)] }),
      await hookCase(`${protocol}: pre and post`, home, ["pre", "post"], { targets: [fasterThan(whole, 7.5)] }),
    );
  }
  await race(cases, rounds);
  demandChecked(homes);
}
