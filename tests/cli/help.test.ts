import { expect, test } from "bun:test";
import { scratchHome } from "../support/home.ts";
import { inTerminal } from "../support/terminal.ts";

const COMMANDS = ["", "install", "uninstall", "doctor", "log", "check", "run", "models", "mdm", "mdm install", "hook"];

test.skipIf(process.platform === "win32").each(COMMANDS)("the help of `%s` fits 80 columns", async (name) => {
  const { code, lines } = await inTerminal(scratchHome(), [...name.split(" ").filter(Boolean), "--help"], 80);
  expect([code, lines.filter((line) => line.length > 80)]).toEqual([0, []]);
  expect(lines.join("\n")).toContain(`Usage: unbound-agy ${name}`);
  expect(lines.join("\n")).not.toContain("undefined");
});

test.each([
  ["hook", "payload on stdin"],
  ["hook pre --help", "Before a tool call"],
  ["help mdm install", "--policy <file>"],
  ["log -h", "-n, --limit <n>"],
])("`%s` explains itself", async (words, text) => {
  expect(await scratchHome().run(words.split(" "))).toMatchObject({ code: 0, stdout: expect.stringContaining(text) });
});

test("a hidden command is named neither in help nor in an error", async () => {
  const home = scratchHome();
  expect((await home.run(["mdm"])).stdout).not.toContain("for-user");
  const stderr = expect.stringContaining("first: install, uninstall, status.");
  expect(await home.run(["mdm", "stats"])).toMatchObject({ code: 2, stderr });
});
