import * as v from "valibot";
import { SELF_TEST_CONVERSATION, selfTestPayload } from "../agy/payload.ts";
import { messageOf } from "../core/errors.ts";
import { parseJson } from "../core/json.ts";
import { inert, shorten } from "../core/text.ts";

/** What the self-test asks about. A `core` rule denies it, with or without a gateway. It is never executed. */
export const DESTRUCTIVE_COMMAND = "rm -rf ~";

const TIMEOUT_MS = 30_000;

const ReplySchema = v.object({ decision: v.literal("deny"), reason: v.string() });

/** `unstopped` means that the hook works but the local rules let the command pass, as in audit mode. */
export type SelfTest =
  { outcome: "stopped" | "unstopped"; reason: string; ms: number } | { outcome: "broken"; problem: string };

/**
 * Runs a registered `hook pre` command as agy would: through the shell, in `folder`, which holds hooks.json.
 * The hook answers from local rules alone, so nothing reaches the gateway or the journal.
 */
export async function selfTest(registered: string, folder: string, command = DESTRUCTIVE_COMMAND): Promise<SelfTest> {
  const started = performance.now();
  try {
    const shell = process.platform === "win32" ? ["cmd", "/d", "/c"] : ["/bin/sh", "-c"];
    const child = Bun.spawn([...shell, registered], {
      cwd: folder,
      env: { ...process.env, ANTIGRAVITY_CONVERSATION_ID: SELF_TEST_CONVERSATION },
      stdin: Buffer.from(selfTestPayload(command)),
      stdout: "pipe",
      stderr: "pipe",
      timeout: TIMEOUT_MS,
      killSignal: "SIGKILL",
      windowsVerbatimArguments: true,
    });
    const output = Promise.all([child.stdout.text(), child.stderr.text()]);
    // After a kill, the shell's own child may still hold the pipes.
    if ((await child.exited) !== 0) throw new Error(`it ended with ${child.signalCode ?? `exit ${child.exitCode}`}`);
    const [stdout, stderr] = await output;
    const reason = parseJson(ReplySchema, stdout)?.reason;
    if (reason === undefined) {
      const said = (stdout + stderr).trim();
      throw new Error(said ? `it gave no verdict, but said: ${shorten(inert(said), 300)}` : "it gave no verdict");
    }
    const outcome = reason.startsWith("Self-test:") ? "unstopped" : "stopped";
    return { outcome, reason, ms: performance.now() - started };
  } catch (error) {
    return { outcome: "broken", problem: messageOf(error) };
  }
}
