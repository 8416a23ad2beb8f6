import { join } from "node:path";
import { UserError } from "../src/core/errors.ts";
import { serviceUrl } from "../src/core/url.ts";

export interface CompileOptions {
  outfile: string;
  gatewayUrl?: string;
  backendUrl?: string;
  /** Another system to build for, and the Bun runtime of that system. */
  cross?: { target: Bun.Build.CompileTarget; executablePath: string };
  /** Another program to build in the same way, such as the benchmark's floor. */
  entrypoint?: string;
}

function baked(flag: string, text: string | undefined): string {
  if (text === undefined) return "undefined";
  const { url, problem } = serviceUrl(text);
  if (problem) throw new UserError(`${flag} ${problem}.`);
  return JSON.stringify(url);
}

/** Compiles the native executable. */
export async function compile({ outfile, gatewayUrl, backendUrl, cross, entrypoint }: CompileOptions): Promise<void> {
  await Bun.build({
    entrypoints: [entrypoint ?? join(import.meta.dir, "../src/main.ts")],
    format: "esm",
    bytecode: true,
    minify: true,
    splitting: true,
    define: {
      BAKED_GATEWAY_URL: baked("--gateway-url", gatewayUrl),
      BAKED_BACKEND_URL: baked("--backend-url", backendUrl),
    },
    // A hook is over before a JIT compiler could pay for its thread.
    // Either autoload would let a file in the working directory configure, or run inside, the guard.
    compile: { outfile, autoloadDotenv: false, autoloadBunfig: false, jitPolicy: 50, ...cross },
  });
}
