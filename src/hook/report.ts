import type { Access } from "../gateway/connection.ts";
import { destinationOf, lastGateway } from "../gateway/memory.ts";
import type { Event } from "../journal/events.ts";
import { queue } from "../journal/spool.ts";
import { ensureRelay } from "../relay/status.ts";

/** Spools an event and makes sure that something will deliver it. It never waits for the network. */
export async function report(event: Event, { connection, keySource }: Access): Promise<void> {
  // While the key is lost, events wait for its return.
  const destination = connection ? destinationOf(connection) : lastGateway.get()?.destination;
  if (destination === undefined) return;
  queue(destination, event);
  // A relay finds a stored key for itself, and a new one inherits this environment.
  if (connection && ensureRelay() && keySource === "environment")
    await (await import("../relay/client.ts")).introduce(connection);
}
