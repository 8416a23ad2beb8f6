import { VERSION } from "../core/build.ts";
import type { Connection } from "../gateway/connection.ts";
import { type Outcome, type Request, send, type Transport } from "../gateway/http.ts";
import { ensureRelay, RELAY_SOCKET } from "./status.ts";
import { ACKNOWLEDGE_MS, type Errand, HEARTBEAT_MS } from "./wire.ts";

/** The relay's answer, or undefined if it is dead, wedged, or of another version. */
async function ask(connection: Connection, request?: Request): Promise<Outcome | undefined> {
  const errand: Errand = { version: VERSION, sent: Date.now(), connection, request };
  const controller = new AbortController();
  let watchdog = setTimeout(() => controller.abort(), ACKNOWLEDGE_MS);
  try {
    const options = { method: "POST", body: JSON.stringify(errand), signal: controller.signal, verbose: false };
    const response = await fetch("http://relay/", { ...options, unix: RELAY_SOCKET });
    const reader = response.status === 200 ? response.body?.getReader() : undefined;
    if (!reader) return undefined;
    const chunks: Uint8Array[] = [];
    for (let read = await reader.read(); !read.done; read = await reader.read()) {
      chunks.push(read.value);
      clearTimeout(watchdog);
      watchdog = setTimeout(() => controller.abort(), 5 * HEARTBEAT_MS);
    }
    return JSON.parse(new TextDecoder().decode(Buffer.concat(chunks)));
  } catch {
    return undefined;
  } finally {
    clearTimeout(watchdog);
  }
}

/** A transport over the relay's warm connection. With no usable relay it goes direct, and stays so. */
export function relayTransport(): Transport {
  let usable: boolean | undefined;
  return async (connection, request) => {
    usable ??= ensureRelay();
    const relayed = usable ? await ask(connection, request) : undefined;
    if (relayed) return relayed;
    usable = false;
    return send(connection, request);
  };
}

/** Gives a running relay a connection that it could not find for itself, so that it can deliver its events. */
export async function introduce(connection: Connection): Promise<void> {
  await ask(connection);
}
