import type { Connection } from "../gateway/connection.ts";
import type { Request } from "../gateway/http.ts";

// A hook posts an Errand to the relay's socket. The relay answers at once with a line break, repeats that while
// it waits, and ends with the Outcome as JSON. Silence or any status but 200 sends the hook direct.

/** How long a hook waits for the relay's first sign of life. */
export const ACKNOWLEDGE_MS = 250;

export const HEARTBEAT_MS = 200;

export interface Errand {
  /** The hook's version: a relay serves only its own. */
  version: string;
  /** When the hook sent this. Once it has gone direct, the relay must not send the request a second time. */
  sent: number;
  connection: Connection;
  /** Without one, the errand only hands over a connection whose events the relay is to deliver. */
  request?: Request;
}
