export async function runRelay(): Promise<void> {}
