/** 24 hex digits of the SHA-256 of some values: a stable name that gives none of them away. */
export function digest(...values: unknown[]): string {
  return Bun.CryptoHasher.hash("sha256", JSON.stringify(values), "hex").slice(0, 24);
}
