export async function runHook(_event: string): Promise<void> {}
