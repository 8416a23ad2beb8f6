// The benchmark's gateways and proxies, in a process of their own. Each message is a call, and gets one answer.
import { faults, startGateway } from "../support/gateway.ts";
import { startDelayingProxy } from "../support/proxy.ts";

const gateways = new Map();
const isEvent = ({ route, text }) => route === "turnLog" || text.includes('"PostToolUse"');

const TROUBLES = {
  none: () => {},
  hangs: (gateway) => gateway.fault(faults.hang),
  "is down": (gateway) => gateway.stop(),
  "refuses events": (gateway) => gateway.fault(faults.status(503), { when: isEvent }),
};

const calls = {
  async start({ roundTripMs, ...options }) {
    const gateway = await startGateway({ record: false, ...options });
    const { port } = roundTripMs ? await startDelayingProxy(gateway.port, roundTripMs) : gateway;
    const url = `https://127.0.0.1:${port}`;
    gateways.set(url, { gateway });
    return url;
  },
  trouble(url, name) {
    const entry = gateways.get(url);
    entry.mend?.();
    entry.mend = TROUBLES[name](entry.gateway);
  },
};

process.on("message", async ([name, ...args]) => process.send({ result: await calls[name](...args) }));
process.on("disconnect", () => process.exit());
