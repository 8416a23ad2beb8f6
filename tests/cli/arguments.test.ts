import { expect, test } from "bun:test";
import { checkArguments } from "../../src/cli/arguments.ts";

const definitions = {
  prompt: { type: "positional", required: false },
  key: { type: "string" },
  mode: { type: "enum", options: ["a", "b"] },
  json: { type: "boolean" },
};
const check = (...words) => checkArguments("tool", definitions, words);

test("values and operands keep their text, dashes and all", () => {
  expect(check("--key", "a=b", "--key=--no-x", "--json", "--", "--mode")).toEqual({
    rawArgs: ["--key=a=b", "--key=--no-x", "--json", "--", "--mode"],
    values: { key: ["a=b", "--no-x"] },
  });
});

test.each([
  [["--kye=hunter2"], "Unknown option --kye."],
  [["--key", "--json"], "--key needs a value."],
  [["--key"], "--key needs a value."],
  [["--json=hunter2"], "--json takes no value."],
  [["--mode", "hunter2"], "--mode must be one of: a, b."],
  [["one", "hunter2"], "Too many arguments. Put text with spaces in quotes."],
])("%j is a usage error that quotes no value", (words, message) => {
  expect(() => check(...words)).toThrow(expect.objectContaining({ message, exitCode: 2 }));
});
