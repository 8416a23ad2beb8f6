import { expect, setDefaultTimeout, test } from "bun:test";
import { onCleanup } from "../support/cleanup.ts";
import { scratchHome } from "../support/home.ts";

setDefaultTimeout(60_000);

const NO_PUBLISH = { rules: [{ id: "no-publish", decision: "deny", command: "npm publish", reason: "CI does that." }] };

test("the exit code follows the verdict, and the output says why", async () => {
  const home = scratchHome();
  expect(await home.run(["check", "ls"])).toMatchObject({ code: 0, stdout: "allow\n" });
  expect((await home.run(["check", "rm -rf ~"])).code).toBe(4);
  const asked = await home.run(["check", "make && git reset --hard"]);
  expect(asked.code).toBe(3);
  expect(asked.stdout).toMatch(
    /^ask\n {2}rule +git.reset-hard\n {2}from +built-in\n {2}match +git reset --hard\n.*git stash/,
  );
});

test("--read, --write and --cwd, with a project's file found from below its root", async () => {
  const home = scratchHome();
  const source = home.write("project/.unbound/policy.json", NO_PUBLISH);
  const json = async (...args) => JSON.parse((await home.run(["check", "--json", ...args], { cwd: home.dir })).stdout);
  expect(await json("--cwd", "project/src", "npm publish")).toMatchObject({
    decision: "deny",
    rule: "no-publish",
    source,
    match: "npm publish",
  });
  expect(await json("npm publish")).toEqual({ decision: "allow" });
  expect((await json("--read", "a.txt", "--read", ".env")).rule).toBe("secrets.read");
  expect((await json("--write", "~/.unbound/config.json")).rule).toBe("self.change-files");
});

test("it runs nothing, writes nothing and asks no gateway, and with a key only the core tier decides", async () => {
  const home = scratchHome();
  let requests = 0;
  const server = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response(String(++requests)) });
  onCleanup(() => server.stop(true));
  home.connect(server.url.origin);
  const result = await home.run(["check", "git reset --hard $(touch ran)"]);
  expect(result).toMatchObject({ code: 0, stdout: expect.stringContaining("It was not asked") });
  expect((await home.run(["check", "rm -rf /"])).code).toBe(4);
  expect([requests, home.exists("project/ran"), home.exists(home.paths.state)]).toEqual([0, false, false]);
});

test("--stdin answers each line, and tests a policy against what is expected", async () => {
  const home = scratchHome();
  const run = (...rows) => {
    const lines = rows.map((row) => (typeof row === "string" ? row : JSON.stringify(row)));
    return home.run(["check", "--stdin"], { stdin: `\ufeff${lines.join("\r\n")}` });
  };
  const plain = await run({ command: "ls" }, "", { read: ".env" }, { command: "rm -rf x", cwd: "/tmp/a" });
  expect(Bun.JSONL.parse(plain.stdout).map(({ line, decision }) => `${line} ${decision}`)).toEqual([
    "1 allow",
    "3 ask",
    "4 allow",
  ]);
  expect(plain.code).toBe(3);
  expect((await run({ command: "rm -rf /", expect: "deny" })).code).toBe(0);
  expect(await run({ command: "ls", expect: "deny" })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Line 1: expected deny, got allow"),
  });

  const bad = await run("ls", { command: "ls" });
  expect(bad.code).toBe(2);
  expect(Bun.JSONL.parse(bad.stdout)).toMatchObject([{ line: 1, error: expect.any(String) }, { decision: "allow" }]);
  const long = await run({ command: "x".repeat(1024 * 1024 + 1) });
  expect(JSON.parse(long.stdout)).toMatchObject({ decision: "deny", reason: expect.stringContaining("1 MiB") });
});

test("--rules lists what is in force, and fails on a broken file", async () => {
  const home = scratchHome();
  home.write(home.paths.userPolicy, { builtin: { "git.clean": "off" }, ...NO_PUBLISH });
  home.write("project/.unbound/policy.json", { rules: [{ decision: "allow", command: "git" }] });
  const listed = await home.run(["check", "--rules"]);
  expect(listed.code).toBe(0);
  for (const row of [
    /deny +fs.wipe-system/,
    /off +git.clean/,
    /deny +no-publish +command npm publish/,
    /ignored +project.1/,
  ]) {
    expect(listed.stdout).toMatch(row);
  }
  home.write("project/.unbound/policy.json", "{\n\noops");
  expect(await home.run(["check", "--rules", "--json"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("policy.json, line 3"),
  });
});

test("a command line that makes no sense is a usage error, and text can't steer the terminal", async () => {
  const home = scratchHome();
  for (const args of [[], ["rm", "x"], ["ls", "--stdin"], ["--read"]])
    expect((await home.run(["check", ...args])).code).toBe(2);
  expect((await home.run(["check", "git reset --hard '\x1b[2J'"])).stdout).toContain("\\x1b[2J");
});

test("with no account, the hook enforces built-in rules and files, and logs what audit mode let through", async () => {
  const home = scratchHome();
  const decide = async (line) => (await home.hook("pre", home.command(line))).decision;
  home.write("project/.unbound/policy.json", NO_PUBLISH);
  expect([await decide("npm test"), await decide("rm -rf /"), await decide("npm publish")]).toEqual([
    "silent",
    "deny",
    "deny",
  ]);
  expect((await home.hook("pre", home.payload("view_file", { AbsolutePath: home.paths.config }))).decision).toBe(
    "deny",
  );

  home.write(home.paths.userPolicy, { mode: "audit" });
  expect(await decide("git reset --hard")).toBe("silent");
  expect(home.journal().at(-1)).toMatchObject({ audit: "ask", rule: "git.reset-hard" });

  home.write(home.paths.userPolicy, '{\n"mode": "off"}');
  expect((await home.hook("pre", home.command("npm test"))).reply.reason).toContain(
    "policy.json, line 2: mode must be",
  );
});
