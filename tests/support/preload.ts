import { afterAll, afterEach } from "bun:test";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { runCleanups } from "./cleanup.ts";

// Code that tests load in this process must never see the real home or a real key.
const scratch = mkdtempSync(join(tmpdir(), "ua-"));
process.env.UNBOUND_AGY_TEST_SCRATCH = scratch;
process.env.UNBOUND_AGY_TEST_REAL_HOME = process.env.HOME;
process.env.HOME = process.env.USERPROFILE = join(scratch, "home");
delete process.env.UNBOUND_API_KEY;
delete process.env.UNBOUND_GATEWAY_URL;

afterEach(runCleanups);
afterAll(() => rmSync(scratch, { recursive: true, force: true }));
