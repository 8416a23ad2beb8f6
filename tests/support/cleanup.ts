const cleanups = [];

/** Runs `cleanup` when the current test ends, last in first out. */
export function onCleanup(cleanup) {
  cleanups.push(cleanup);
}

export async function runCleanups() {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
}
