import { rmSync } from "node:fs";
import { VERSION } from "../core/build.ts";
import type { Connection } from "../gateway/connection.ts";
import { type Outcome, send } from "../gateway/http.ts";
import { RELAY_SOCKET } from "./status.ts";
import { ACKNOWLEDGE_MS, type Errand, HEARTBEAT_MS } from "./wire.ts";

/** What the relay learns from the hooks that it serves. */
export interface Listener {
  onConnection(connection: Connection): void;
  onOutcome(connection: Connection, outcome: Outcome): void;
  onNewerHook(): void;
}

function withHeartbeat(outcome: Promise<Outcome>): Response {
  let heartbeat: Timer | undefined;
  return new Response(
    new ReadableStream<string>({
      start(stream) {
        stream.enqueue("\n");
        heartbeat = setInterval(() => stream.enqueue("\n"), HEARTBEAT_MS);
        outcome
          .then((result) => {
            clearInterval(heartbeat);
            stream.enqueue(JSON.stringify(result));
            stream.close();
          })
          .catch(() => "The hook has gone, and its stream with it.");
      },
      cancel: () => clearInterval(heartbeat),
    }),
  );
}

/** Listens on the relay's socket. Only the holder of the relay's lock may call this. Throws where no socket is possible. */
export function serve(listener: Listener): Bun.Server<undefined> {
  rmSync(RELAY_SOCKET, { force: true });
  return Bun.serve({
    unix: RELAY_SOCKET,
    development: false,
    async fetch(incoming) {
      const { version, sent, connection, request } = (await incoming.json()) as Errand;
      if (version !== VERSION && Bun.semver.order(version, VERSION) > 0) listener.onNewerHook();
      if (version !== VERSION) return new Response(null, { status: 409 });
      listener.onConnection(connection);
      if (!request || Date.now() - sent > ACKNOWLEDGE_MS) return new Response(null, { status: 204 });
      const outcome = send(connection, request);
      outcome.then((result) => listener.onOutcome(connection, result));
      return withHeartbeat(outcome);
    },
  });
}
