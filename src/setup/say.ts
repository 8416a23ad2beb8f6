/** Where set-up tells of its progress. The caller decides who hears it. */
export type Say = Record<"success" | "info" | "warn" | "debug", (text: string) => void>;

/** A Say that only collects its warnings. */
export function collecting(warnings: string[]): Say {
  const ignore = () => {};
  return { success: ignore, info: ignore, debug: ignore, warn: (text) => warnings.push(text) };
}
