import { once } from "node:events";
import { onCleanup } from "./cleanup.ts";

/** Puts a node:net, http or https server on a free loopback port until the test ends. It can stop and start again. */
export async function listen(server) {
  const sockets = new Set();
  server.on("connection", (socket) => {
    listener.connections++;
    sockets.add(socket);
    socket.on("close", () => sockets.delete(socket)).on("error", () => {});
  });
  const listener = {
    port: 0,
    /** How many connections were accepted so far. */
    connections: 0,
    async start() {
      await once(server.listen({ port: listener.port, host: "127.0.0.1", backlog: 1024 }), "listening");
      listener.port = server.address().port;
    },
    /** Cuts every open connection, as a load balancer does to idle ones. */
    dropConnections() {
      for (const socket of sockets) socket.destroy();
    },
    /** From now on, connections are refused. */
    stop() {
      if (server.listening) server.close();
      listener.dropConnections();
    },
  };
  await listener.start();
  onCleanup(listener.stop);
  return listener;
}
