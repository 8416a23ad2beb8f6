import { describe, expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { writeRelease } from "../../compile/release-folder.ts";
import { TARGETS } from "../../compile/targets.ts";
import { scratchHome } from "../support/home.ts";
import { execute } from "../support/process.ts";
import { CHECKOUT, lacks, machine } from "../support/release.ts";

const pack = (target) => Bun.gzipSync(target);

describe("a release folder", () => {
  test("is flat, and SHA256SUMS covers every other file", async () => {
    const home = scratchHome();
    await writeRelease({ outdir: home.workspace, targets: TARGETS, pack });
    const names = readdirSync(home.workspace).filter((name) => name !== "SHA256SUMS");
    const sum = (name) => Bun.CryptoHasher.hash("sha256", readFileSync(join(home.workspace, name)), "hex");
    expect(names).toHaveLength(10);
    expect(home.read("project/SHA256SUMS").trim().split("\n").sort()).toEqual(
      names.map((name) => `${sum(name)}  ${name}`).sort(),
    );
  });

  test("stays as it was when a build fails", async () => {
    const home = scratchHome();
    const contents = () => readdirSync(home.workspace).map((name) => [name, home.read(`project/${name}`)]);
    await writeRelease({ outdir: home.workspace, targets: TARGETS, pack });
    const before = contents();
    const failing = async (target) => (target === "darwin-x64" ? Promise.reject(new Error("broken")) : pack("newer"));
    await expect(writeRelease({ outdir: home.workspace, targets: TARGETS, pack: failing })).rejects.toThrow("broken");
    expect(contents()).toEqual(before);
  });

  test.skipIf(lacks("sh"))("keeps its URL as text", async () => {
    const home = scratchHome();
    await writeRelease({ outdir: home.workspace, targets: [], url: "https://a.test/it's/$&$(id)", pack });
    const env = machine(home, { curl: 'echo "$@"; exit 7' });
    const result = await execute([join(home.workspace, "install.sh")], { env });
    expect(result.stdout).toContain(" https://a.test/it%27s/$&$(id)/SHA256SUMS\n");
    expect(home.read("project/install.ps1")).toContain("$ReleaseUrl = 'https://a.test/it%27s/$&$(id)'\n");
  });
});

test.each([
  [["--target", "plan9"], 'no target "plan9"'],
  [["--release-url", "http://a.test"], "--release-url must use https"],
  [["--gateway-url", "https://user:secret@a.test"], "--gateway-url must not hold credentials"],
  [["--tagret", "linux-x64"], "--tagret"],
])("`release` refuses %p and writes nothing", async (args, cause) => {
  const home = scratchHome();
  const result = await execute([process.execPath, "compile/release.ts", "--outdir", join(home.dir, "out"), ...args], {
    cwd: CHECKOUT,
  });
  expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining(cause) });
  expect(home.exists("out")).toBe(false);
});

test("the release workflow builds every target", () => {
  const { jobs } = Bun.YAML.parse(readFileSync(join(CHECKOUT, ".github/workflows/release.yml"), "utf8"));
  expect(jobs.build.strategy.matrix.include.map(({ target }) => target)).toEqual(TARGETS);
});

test("bun.lock names no registry, so that any mirror serves it", () => {
  expect(readFileSync(join(CHECKOUT, "bun.lock"), "utf8")).not.toContain("://");
});

test.skipIf(lacks("shellcheck"))("the shell scripts pass shellcheck", async () => {
  const scripts = ["install.sh", "tests/run", ".ci/run", ...new Bun.Glob("compile/*.sh").scanSync(CHECKOUT)];
  const result = await execute(["shellcheck", ...scripts], { cwd: CHECKOUT });
  expect(result).toMatchObject({ code: 0, output: "" });
});

test.skipIf(lacks("actionlint"))("the workflows pass actionlint", async () => {
  const workflows = readdirSync(join(CHECKOUT, ".github/workflows")).map((name) => `.github/workflows/${name}`);
  expect(await execute(["actionlint", ...workflows], { cwd: CHECKOUT })).toMatchObject({ code: 0, output: "" });
});
