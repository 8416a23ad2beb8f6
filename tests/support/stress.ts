// Tool calls in many conversations, while the gateway flaps, the relay is killed and `install` reruns.
import { attempt } from "../../src/core/errors.ts";
import { faults, startGateway } from "./gateway.ts";
import { KEY, scratchHome } from "./home.ts";
import { execute } from "./process.ts";
import { seeded } from "./random.ts";

const CONVERSATIONS = 20;
const DELIVERY_MS = 120_000;

/** The pre hook's deadline with room for a crowded machine, and the time-outs at which agy kills the others. */
const LIMIT_MS = { pre: 15_000, post: 10_000, stop: 10_000 };

const OUTAGES = ["refuse", faults.status(503), faults.status(500), faults.status(429), faults.reset, faults.halfBody];

/** Returns counts of what happened, and `problems`: every broken promise. `hangs` adds outages that cost 12 s each. */
export async function stress({ protocol, calls, seed, hangs = false }) {
  const random = seeded(seed);
  const [home, gateway] = [scratchHome(), await startGateway({ protocols: [protocol] })];
  const counts = { calls: 0, denies: 0, events: 0, outages: 0, kills: 0, installs: 0, slowestMs: 0 };
  const [problems, unheeded, posted] = [[], [], new Set()];
  // Even while the gateway is healthy, and moved on by every change.
  let era = 0;

  async function install(...flags) {
    const { code, output } = await home.run(["install", ...flags]);
    if (code !== 0) problems.push(`install exited ${code}: ${output}`);
    counts.installs++;
  }

  async function hook(event, payload) {
    const options = { stdin: JSON.stringify(payload), env: home.env, timeout: 120_000 };
    const { code, stdout, ms } = await execute([home.paths.executable, "hook", event], options);
    if (code !== 0 || ms > LIMIT_MS[event]) problems.push(`hook ${event} exited ${code} after ${Math.round(ms)} ms`);
    counts.slowestMs = Math.max(counts.slowestMs, Math.round(ms));
    return stdout && JSON.parse(stdout).decision;
  }

  async function converse(conversationId, chance) {
    while (counts.calls < calls) {
      const id = `call-${++counts.calls}`;
      const forbidden = chance() < 0.3;
      const toolCall = { name: "run_command", args: { CommandLine: `echo ${forbidden ? "forbidden" : "fine"}` }, id };
      const payload = home.payload(null, null, { conversationId, toolCall });
      const began = era;
      const decision = await hook("pre", payload);
      if (decision && !forbidden) problems.push(`${id} was stopped for no reason`);
      if (!decision && forbidden && era === began && era % 2 === 0) unheeded.push(id);
      if (decision) counts.denies++;
      else posted.add(id) && (await hook("post", payload));
      if (chance() < 0.1) await hook("stop", { conversationId, lastUserInput: "go on" });
    }
  }

  async function flap() {
    const outage = hangs && random() < 0.05 ? faults.hang : OUTAGES[Math.floor(random() * OUTAGES.length)];
    era++;
    if (outage === "refuse") gateway.stop();
    const mend = outage === "refuse" ? gateway.start : gateway.fault(outage);
    await Bun.sleep(random() * 400);
    await mend();
    era++;
    counts.outages++;
  }

  function kill() {
    const pid = home.relayPid();
    if (pid && attempt(() => process.kill(pid, "SIGKILL"))) counts.kills++;
  }

  async function meanwhile(meanGapMs, trouble) {
    while (counts.calls < calls) await Bun.sleep(random() * 2 * meanGapMs).then(trouble);
  }

  await install("--api-key", KEY, "--gateway-url", gateway.url);
  const conversations = Array.from({ length: CONVERSATIONS }, (_, n) => `conversation-${n}`);
  const talking = conversations.map((id, n) => converse(id, seeded(seed + n + 1)));
  await Promise.all([...talking, meanwhile(1000, flap), meanwhile(600, kill), meanwhile(1500, () => install())]);

  for (const conversationId of conversations) await hook("stop", { conversationId, lastUserInput: "done" });
  const undelivered = () => posted.difference(new Set(gateway.delivered.map(({ id }) => id))).size;
  // Only a hook starts a relay, and the last one may just have been killed.
  for (const deadline = Date.now() + DELIVERY_MS; undelivered() > 0 && Date.now() < deadline; await Bun.sleep(500)) {
    await hook("pre", home.command("true"));
  }
  if (undelivered() > 0) problems.push(`${undelivered()} events never arrived`);

  const journal = new Map(
    home.journal().flatMap((entry) => (entry.id?.startsWith("call-") ? [[entry.id, entry]] : [])),
  );
  if (journal.size !== calls) problems.push(`the journal has ${journal.size} of ${calls} calls`);
  for (const id of unheeded) {
    const { cause, detail } = journal.get(id) ?? {};
    if (cause !== "paused") problems.push(`the deny of ${id} was missed (${detail})`);
  }
  return { ...counts, events: posted.size, problems };
}
