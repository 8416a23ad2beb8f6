import { readFileSync } from "node:fs";
import { eventCopier, SPOOL_CAP } from "../support/fill.ts";
import { PROTOCOLS } from "../support/gateway.ts";
import { judge, megabytes, memoryAtMost, printTable } from "./report.ts";
import { startServers } from "./stage.ts";

export const title = "The relay's memory over 100,000 events";

const [EVENTS, BATCH, WARM] = [100_000, 5000, 20_000];

const memory = (pid, field) => readFileSync(`/proc/${pid}/status`, "utf8").match(`${field}:\\s*(\\d+)`)[1] * 1024;

const flat = ({ warm, last }) => ({
  wanted: "flat, within 10%",
  found: `${((last / warm - 1) * 100).toFixed(1)}%`,
  met: last <= warm * 1.1,
});

async function measureRelay(servers, protocol) {
  const home = await servers.connected(protocol);
  const pid = await home.relay();
  const idle = memory(pid, "VmRSS");
  await home.trouble("refuses events");
  const copy = await eventCopier(home);
  await home.trouble("none");
  async function deliver(count) {
    copy(count);
    await home.stop("go on");
    await home.pre("true");
    for (const deadline = Date.now() + 120_000; home.spooled().length > 0; await Bun.sleep(200)) {
      if (Date.now() > deadline) throw new Error("The relay does not drain the spool.");
    }
    if (home.exists(`${home.paths.state}/dropped.jsonl`)) throw new Error("The relay dropped events.");
    return memory(pid, "VmRSS");
  }

  const sizes = [];
  while (sizes.length * BATCH < EVENTS) sizes.push(await deliver(BATCH));
  const steady = { peak: memory(pid, "VmHWM"), warm: Math.max(...sizes.slice(0, WARM / BATCH)), last: sizes.at(-1) };
  await deliver(SPOOL_CAP - 10);
  const backlog = { peak: memory(pid, "VmHWM") };
  const targets = [
    judge(`${protocol}: relay`, steady, [memoryAtMost(60), flat]),
    judge(`${protocol}: relay, draining a full spool`, backlog, [memoryAtMost(60)]),
  ];
  return [protocol, ...[idle, steady.warm, steady.last].map(megabytes), ...targets];
}

export async function run() {
  if (process.platform !== "linux") return console.log("Skipped: this needs /proc.\n");
  const servers = startServers();
  const rows = [];
  for (const protocol of PROTOCOLS) rows.push(await measureRelay(servers, protocol));
  printTable(["Protocol", "At start", "By 20,000", "At 100,000", "Peak and growth", "Peak on a full spool"], rows);
}
