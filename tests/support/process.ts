/** Runs a program to its end and gives its exit code, output and wall time. */
export async function execute(argv, { stdin = "", ...options } = {}) {
  const started = performance.now();
  const child = Bun.spawn(argv, { stdin: Buffer.from(stdin), stdout: "pipe", stderr: "pipe", ...options });
  const [stdout, stderr, code] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
  return { code, stdout, stderr, output: stdout + stderr, ms: performance.now() - started };
}

/** Polls until `probe` gives something truthy, and returns that. */
export async function until(probe, timeoutMs = 20_000) {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await Bun.sleep(20)) {
    const value = await probe();
    if (value) return value;
  }
  throw new Error(`Never came true: ${probe}`);
}
