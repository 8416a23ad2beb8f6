import { createServer as createHttpServer } from "node:http";
import { connect, createServer } from "node:net";
import { listen } from "./listen.ts";

/**
 * A real CONNECT proxy. Whatever host is asked for, the tunnel goes to that port on loopback. `tunnels` records each
 * CONNECT and `plain` each request that was sent to it in the clear. `credentials` is the `user:password` to demand.
 */
export async function startProxy({ credentials } = {}) {
  const [tunnels, plain] = [[], []];
  const server = createHttpServer(({ url, headers }, response) => {
    plain.push({ url, headers });
    response.writeHead(502).end();
  });
  server.on("connect", ({ url, headers }, client, head) => {
    tunnels.push({ target: url, headers });
    if (credentials && headers["proxy-authorization"] !== `Basic ${btoa(credentials)}`) {
      return client.end("HTTP/1.1 407 Proxy Authentication Required\r\nContent-Length: 0\r\n\r\n");
    }
    const upstream = connect(Number(url.split(":").at(-1)), "127.0.0.1", () => {
      client.write("HTTP/1.1 200 Connection Established\r\n\r\n");
      upstream.write(head);
      client.pipe(upstream).pipe(client);
    });
    upstream.on("error", () => client.end("HTTP/1.1 502 Bad Gateway\r\nContent-Length: 0\r\n\r\n"));
    client.on("close", () => upstream.destroy()).on("error", () => {});
  });
  const listener = await listen(server);
  return Object.assign(listener, { url: `http://127.0.0.1:${listener.port}`, tunnels, plain });
}

/** Passes bytes on `delayMs` after they arrive, or after `notBefore` if that is later, and in order. */
function forward(from, to, delayMs, notBefore = 0) {
  let sent = Promise.resolve();
  const later = (deliver) => {
    const due = Math.max(performance.now(), notBefore) + delayMs;
    sent = sent.then(() => Bun.sleep(Math.max(0, Math.ceil(due - performance.now())))).then(deliver);
  };
  from.on("data", (bytes) => later(() => to.write(bytes)));
  from.on("close", () => later(() => to.end())).on("error", () => {});
}

/** A distant network in front of a loopback port. Opening a connection costs a round trip, as TCP's handshake does. */
export function startDelayingProxy(port, roundTripMs) {
  return listen(
    createServer({ noDelay: true }, (client) => {
      const upstream = connect({ port, host: "127.0.0.1", noDelay: true });
      forward(client, upstream, roundTripMs / 2, performance.now() + roundTripMs);
      forward(upstream, client, roundTripMs / 2);
    }),
  );
}
