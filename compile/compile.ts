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

/** A flag's URL in its one spelling, if the flag was given. */
export function checkedUrl(flag: string, text: string | undefined): string | undefined {
  if (text === undefined) return undefined;
  const { url, problem } = serviceUrl(text);
  if (problem) throw new UserError(`${flag} ${problem}.`);
  return url;
}

function baked(flag: string, text: string | undefined): string {
  return JSON.stringify(checkedUrl(flag, text)) ?? "undefined";
}

/**
 * Whether this machine's own build is machine code rather than bytecode. That starts much sooner, but Bun calls it
 * experimental and can't cross-compile it, so it is kept to the one system on which every test has run against it.
 */
export function compilesAheadOfTime(): boolean {
  const { header } = process.report.getReport() as { header: { glibcVersionRuntime?: string } };
  return process.platform === "linux" && process.arch === "x64" && header.glibcVersionRuntime !== undefined;
}

/** Compiles the native executable. */
export async function compile({ outfile, gatewayUrl, backendUrl, cross, entrypoint }: CompileOptions): Promise<void> {
  // Either autoload would let a file in the working directory configure, or run inside, the guard.
  const executable = { outfile, autoloadDotenv: false, autoloadBunfig: false };
  const machineCode = { tsconfig: join(import.meta.dir, "tsconfig.aot.json"), compile: { ...executable, aot: true } };
  // A hook is over before a JIT compiler could pay for its thread.
  const bytecode = { bytecode: true, splitting: true, compile: { ...executable, jitPolicy: 50, ...cross } };
  await Bun.build({
    entrypoints: [entrypoint ?? join(import.meta.dir, "../src/main.ts")],
    format: "esm",
    minify: true,
    define: {
      BAKED_GATEWAY_URL: baked("--gateway-url", gatewayUrl),
      BAKED_BACKEND_URL: baked("--backend-url", backendUrl),
    },
    ...(!cross && compilesAheadOfTime() ? machineCode : bytecode),
  });
}
