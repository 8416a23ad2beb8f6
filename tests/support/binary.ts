import { tmpdir } from "node:os";
import { join } from "node:path";
import { compile } from "../../compile/compile.ts";

/** Nothing listens here. Every test build has it baked in, so that no test can reach the hosted services. */
export const NOWHERE = "http://127.0.0.1:1";

/** A folder that is removed when the whole run ends. */
export const scratchRoot = () => process.env.UNBOUND_AGY_TEST_SCRATCH ?? tmpdir();

let built;

/** The compiled executable, built once a run. UNBOUND_AGY_TEST_BINARY names a ready one, such as a cross build. */
export function binary() {
  built ??= (async () => {
    if (process.env.UNBOUND_AGY_TEST_BINARY) return process.env.UNBOUND_AGY_TEST_BINARY;
    const outfile = join(scratchRoot(), "build", process.platform === "win32" ? "unbound-agy.exe" : "unbound-agy");
    await compile({ outfile, gatewayUrl: NOWHERE, backendUrl: NOWHERE });
    return outfile;
  })();
  return built;
}
