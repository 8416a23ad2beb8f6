import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { blocksBackward, blocksForward, entriesOn, finishedLines, wholeFile } from "../../src/journal/read-file.ts";
import { summarise } from "../../src/journal/summary.ts";
import { scratchHome } from "../support/home.ts";
import { entry } from "../support/journal.ts";

test("blocks hold whole lines and add up to the file, in either direction", async () => {
  const home = scratchHome();
  const length = fc.oneof(fc.nat(200), fc.constantFrom(32_767, 32_768, 65_535, 65_536), fc.nat(150_000));
  const line = fc.tuple(fc.constantFrom("a", "é", "語"), length).map(([character, count]) => character.repeat(count));
  await fc.assert(
    fc.property(fc.array(line, { maxLength: 8 }), (lines) => {
      const text = lines.join("\n");
      const extent = wholeFile(home.write("lines", text));
      for (const blocks of [[...blocksForward(extent)], [...blocksBackward(extent)].reverse()]) {
        expect(blocks.map(String).join("") === text).toBe(true);
        expect(blocks.slice(0, -1).every((block) => block.at(-1) === 0x0a)).toBe(true);
      }
      expect(finishedLines(extent).end).toBe(Buffer.from(text).lastIndexOf("\n") + 1);
    }),
    { seed: 5, numRuns: 150 },
  );
});

test("an entry is recovered behind one torn at any point, and none is made up from quoted text", () => {
  const forged = JSON.stringify(entry({ subject: "forged" }));
  const torn = JSON.stringify(entry({ subject: forged }));
  const whole = entry({ subject: `echo ${forged}` });
  for (let cut = 0; cut < torn.length; cut++) {
    expect(entriesOn(torn.slice(0, cut) + JSON.stringify(whole))).toEqual([whole]);
  }
  expect(entriesOn(torn + JSON.stringify(whole))).toHaveLength(2);
});

test("percentiles are within half a percent of the exact ones", async () => {
  await fc.assert(
    fc.property(fc.array(fc.integer({ min: 1, max: 120_000 }), { minLength: 1, maxLength: 300 }), (values) => {
      const { p50, p99 } = summarise(values.map((latency_ms) => entry({ latency_ms }))).latency_ms;
      const exact = (percent) => values.toSorted((a, b) => a - b)[Math.ceil((values.length * percent) / 100) - 1];
      expect(Math.abs(p50 / exact(50) - 1)).toBeLessThanOrEqual(0.005);
      expect(Math.abs(p99 / exact(99) - 1)).toBeLessThanOrEqual(0.005);
    }),
    { seed: 5, numRuns: 100 },
  );
});

test("tool names past the cap are counted together", () => {
  const entries = Array.from({ length: 10_500 }, (_, index) => entry({ tool: `tool-${index}` }));
  expect(summarise(entries).tools[0]).toEqual({ name: "(others)", count: 500 });
});
