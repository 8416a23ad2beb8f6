import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { parseDuration } from "../../src/core/duration.ts";
import { inert, shorten, visible } from "../../src/core/text.ts";
import { serviceUrl } from "../../src/core/url.ts";
import { holds } from "../support/property.ts";

test("controls and invisible characters are removed, or spelled out", () => {
  const text = "a\x1b[2J\u202e\u200b\u{e0041}é\r\nb";
  expect(visible(text)).toBe("a[2Jé\nb");
  expect(inert(text)).toBe("a\\x1b[2J\\u{202e}\\u{200b}\\u{e0041}é\\x0d\\nb");
});

test("shortened text fits, and splits no character", async () => {
  await holds(fc.string({ unit: "binary" }), fc.integer({ min: 2, max: 12 }), (text, limit) => {
    expect(shorten(text, limit).length).toBeLessThanOrEqual(limit);
    expect(shorten(text, limit).isWellFormed()).toBe(true);
  });
});

test.each([
  ["90s", 90_000],
  ["1H30M", 5_400_000],
  ["1.5d", 129_600_000],
  ["90", undefined],
  ["0s", undefined],
  ["-5m", undefined],
  ["5m soon", undefined],
])("the duration %p is %p", (text, ms) => {
  expect(parseDuration(text)).toBe(ms);
});

test.each([
  ["Gateway.Example.test/", "https://gateway.example.test"],
  [" https://example.test:443/tenant// ", "https://example.test/tenant"],
  ["http://127.0.0.1:8080", "http://127.0.0.1:8080"],
  ["http://example.test", undefined],
  ["http://127.0.0.1.example.test", undefined],
  ["https://user:password@example.test", undefined],
  ["file:///etc/passwd", undefined],
])("the service URL %p is %p", (text, url) => {
  expect(serviceUrl(text).url).toBe(url);
});
