import { PROTOCOLS } from "../support/gateway.ts";
import { race } from "./measure.ts";
import { atMost, fasterThan, memoryAtMost } from "./report.ts";
import { baselineCase, demandChecked, floorCase, hookCase, startServers } from "./stage.ts";

export const title = "Hooks, with a TLS gateway on loopback";

const TURN = [
  { step_index: 0, source: "USER_EXPLICIT", type: "USER_INPUT", content: "<USER_REQUEST>run the tests</USER_REQUEST>" },
  ...Array.from({ length: 50 }, (_, n) => ({ step_index: n + 1, type: "VIEW_FILE", content: "a line\n".repeat(300) })),
  { step_index: 51, source: "MODEL", type: "PLANNER_RESPONSE", content: "They pass." },
];

export async function run(rounds = 100) {
  const servers = startServers();
  const floor = await floorCase();
  const baseline = baselineCase("pre", await servers.gateway("antigravity"), ["pre"]);
  const [cases, homes] = [[floor, baseline], []];
  const small = memoryAtMost(25);
  const noWait = [atMost(1.75, floor), small];

  for (const protocol of PROTOCOLS) {
    const add = async (name, ...rest) => cases.push(await hookCase(`${protocol}: ${name}`, ...rest));
    const home = await servers.connected(protocol, { extras: { tools_to_check: [] } });
    homes.push(home);
    await add("pre", home, ["pre"], { targets: [atMost(2, floor), fasterThan(baseline, 8), small] });
    if (protocol === "pretool") {
      const stdin = home.payload("view_file", { AbsolutePath: `${home.workspace}/src/index.ts` });
      await add("pre, a file tool with no policy", home, ["pre"], { stdin, targets: noWait });
    }
    await add("post", home, ["post"], { targets: noWait });
    for (const trouble of ["hangs", "is down"]) {
      const troubled = await servers.connected(protocol);
      await troubled.trouble(trouble);
      await add(`post, the gateway ${trouble}`, troubled, ["post"], { targets: noWait });
    }

    const transcriptPath = home.write("transcript.jsonl", TURN.map((row) => `${JSON.stringify(row)}\n`).join(""));
    const turn = (extra) => home.payload(null, null, { lastUserInput: "run the tests", transcriptPath, ...extra });
    await add("prompt, a later model call", home, ["prompt"], { stdin: turn({ invocationNum: 3 }), targets: noWait });
    const waits = protocol === "pretool";
    // A prompt at the same step would be known to have passed, and cost no request.
    const stdin = turn({ initialNumSteps: 0 });
    const before = () => stdin.initialNumSteps++;
    await add("prompt, a new one", home, ["prompt"], { stdin, before, targets: waits ? [small] : noWait });
    await add("stop, a 120 kB transcript", home, ["stop"], { stdin: turn(), targets: noWait });
  }
  await race(cases, rounds);
  demandChecked(homes);
}
