import { describe, expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { binary } from "../support/binary.ts";
import { startGateway } from "../support/gateway.ts";
import { scratchHome } from "../support/home.ts";
import { outcomeOf, withKey } from "../support/install.ts";
import { execute } from "../support/process.ts";

describe.skipIf(process.platform === "win32")("output that nobody takes", () => {
  const inShell = async (home, line, args = []) =>
    execute(["sh", "-c", line, await binary(), ...args], { cwd: home.workspace, env: home.env });
  const UNREAD = '{ sleep 0.2; "$0" "$@" 2>&1; echo "exit $?" >&2; } | true';

  test("stops no install halfway, and hides no refusal", async () => {
    const [home, gateway] = [scratchHome(), await startGateway()];
    expect((await inShell(home, UNREAD, withKey(gateway, "wrong"))).stderr).toBe("exit 1\n");
    expect((await inShell(home, UNREAD, withKey(gateway))).stderr).toBe("exit 0\n");
    expect(await outcomeOf(home, "echo forbidden")).toBe("deny");
  });

  test("ends a follow, and keeps doctor's verdict", async () => {
    const home = scratchHome();
    expect((await inShell(home, UNREAD, ["log", "--follow"])).stderr).toBe("exit 0\n");
    expect((await inShell(home, UNREAD, ["doctor"])).stderr).toBe("exit 1\n");
  });

  test.skipIf(!existsSync("/dev/full"))("is an error on a full disk", async () => {
    const result = await inShell(scratchHome(), '"$0" log --summary --json >/dev/full');
    expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining("stdout can't be written to") });
  });
});
