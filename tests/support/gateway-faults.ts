// Ways for a gateway to go wrong, for `gateway.fault()`. Each gets the exchange: `{request, socket, reply, proceed}`.

const DENY = JSON.stringify({ decision: "deny", reason: "Too late to count." });
const head = (length) => `HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: ${length}\r\n\r\n`;

async function drip(socket, text) {
  for (const byte of text) {
    if (socket.destroyed) return;
    socket.write(byte);
    await Bun.sleep(1000);
  }
}

export const faults = {
  /** Answers with this status. A body that is not a string is sent as JSON. */
  status:
    (status, body = { error: "scripted fault" }, headers = {}) =>
    ({ reply }) =>
      reply(status, body, headers),
  /** Answers 200 with this body. */
  answer: (body) => faults.status(200, body),
  html: ({ reply }) => reply(200, "<html><body>Sign in to the Wi-Fi</body></html>", { "content-type": "text/html" }),
  redirect: (location) => faults.status(307, "", { location }),
  reset: ({ socket }) => socket.destroy(),
  hang: () => {},
  halfBody: ({ socket }) => socket.end(head(DENY.length) + DENY.slice(0, 10)),
  slowHeaders: ({ socket }) => drip(socket, head(DENY.length) + DENY),
  slowBody: ({ socket }) => {
    socket.write(head(DENY.length));
    return drip(socket, DENY);
  },
  /** Answers as usual, but late. */
  delay:
    (ms) =>
    ({ proceed }) =>
      Bun.sleep(ms).then(proceed),
  /** Sends `start`, then `mebibytes` of padding for as long as the client reads, then `end`. Counts `request.sent`. */
  flood:
    (start, mebibytes, end) =>
    async ({ request, socket }) => {
      const padding = Buffer.alloc(1 << 20, "x");
      socket.write(head(start.length + mebibytes * padding.length + end.length) + start);
      for (request.sent = 0; request.sent < mebibytes && !socket.destroyed; request.sent++) {
        await new Promise((written) => socket.write(padding, written));
      }
      socket.end(end);
    },
};
