/** Numbers from 0 up to 1, the same ones for the same seed. */
export function seeded(seed) {
  let drawn = 0;
  return () => Bun.hash.xxHash32(String(drawn++), seed) / 2 ** 32;
}
