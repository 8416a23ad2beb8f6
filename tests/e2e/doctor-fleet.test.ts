import { describe, expect, test } from "bun:test";
import { chmodSync, rmSync } from "node:fs";
import { join } from "node:path";
import { canPretend, scratchDevice } from "../support/device.ts";
import { examine, expectOnly } from "../support/doctor.ts";
import { ADMIN_KEY, startGateway } from "../support/gateway.ts";

const EXECUTABLE = "/opt/unbound/antigravity/unbound-agy";

/** An enrolled device, and its user as something that can run commands. */
async function enrolled() {
  const [device, { url }] = [scratchDevice("ann"), await startGateway()];
  const enrol = ["mdm", "install", "--api-key", ADMIN_KEY, "--gateway-url", url, "--backend-url", url];
  expect(await device.run(enrol)).toMatchObject({ code: 0 });
  const agy = '#!/bin/sh\n[ "$1" = --version ] && echo 1.5.10 || echo "  --print-timeout"\n';
  device.write("home/ann/.local/bin/agy", agy, 0o755);
  device.handOver("ann");
  return { device, ann: { run: (args, options) => device.as("ann", [EXECUTABLE, ...args], options) } };
}

describe.skipIf(!canPretend)("doctor on a managed device (needs root on Linux)", () => {
  test("the fleet's executable and pin are as they should be, and a user's audit mode has no say", async () => {
    const { device, ann } = await enrolled();
    device.write("home/ann/.unbound/antigravity/policy.json", { mode: "audit" });
    device.handOver("ann");
    const report = await examine(ann, { env: { UNBOUND_GATEWAY_URL: "http://127.0.0.1:1" } });
    expect(report.causes).toEqual([]);
    expect(report.said("account")).toMatch(/pinned in \/etc.*UNBOUND_GATEWAY_URL is ignored: the fleet's pin wins/);
  });

  test("a lost key and a broken marker are the admin's to mend", async () => {
    const { device, ann } = await enrolled();
    rmSync(join(device.dir, "home/ann/.unbound/config.json"));
    await expectOnly(ann, "fail account: no-key", "Ask your admin");
    device.write("etc/unbound/antigravity.policy.json", "{");
    await expectOnly(ann, "fail policy: bad-policy", "Ask your admin");
  });

  test("a state folder that the user can't write to", async () => {
    const { device, ann } = await enrolled();
    chmodSync(join(device.dir, "home/ann/.unbound/antigravity"), 0o500);
    await expectOnly(ann, "warn modes: not-writable", "unrecorded");
  });
});
