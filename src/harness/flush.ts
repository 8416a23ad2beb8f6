import { counted } from "../core/text.ts";
import type { Connection } from "../gateway/connection.ts";

const FLUSH_MS = 5_000;

/** Delivers what the hooks have spooled, since a CI machine may not outlive the run. Gives a warning if some is left. */
export async function flushTelemetry(connection: Connection): Promise<string | undefined> {
  const { flushSpool } = await import("../relay/drain.ts");
  const { left, failure } = await flushSpool(connection, Date.now() + FLUSH_MS);
  if (left === 0) return undefined;
  return `${counted(left, "event")} could not be reported to the gateway yet: ${failure?.detail ?? "time ran out"}.`;
}
