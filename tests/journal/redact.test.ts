import { describe, expect, test } from "bun:test";
import * as fc from "fast-check";
import { alsoRedact, redact } from "../../src/journal/redact.ts";
import { abridge, scrubCall, scrubText } from "../../src/journal/scrub.ts";
import { holds } from "../support/property.ts";

const SECRET = "Zq8xW3vK9mT2pL7nR4sY6bH1cJ5dF0gA";

const CARRIERS = [
  "curl -H 'Authorization: Bearer §' https://example.test",
  'curl -H "x-api-key: §" https://example.test',
  "curl -H 'Cookie: session=§'",
  "curl -u admin:§ https://example.test",
  "curl 'https://example.test/?a=1&access_token=§&b=2'",
  "curl 'https://example.test/blob?sv=1&sig=§'",
  'curl -d \'{"password": "§"}\'',
  'curl -d "{\\"client_secret\\":\\"§\\"}"',
  "git clone https://dev:§@example.test/repo.git",
  "git clone https://§@example.test/repo.git",
  "psql postgres://app:p@§@db.test/main",
  "redis-cli -u redis://:§@cache.test",
  "redis-cli -h cache.test -a §",
  "export GITHUB_TOKEN=§",
  "export STRIPE_KEY='§'",
  "PGPASSWORD=§ psql",
  "DB_PASS=§ make",
  "SECRET_KEY_BASE=§ rails server",
  "openssl rsa -passin pass:§",
  "AWS_SECRET_ACCESS_KEY=§ aws s3 ls",
  "aws configure set aws_secret_access_key §",
  "tool --password §",
  "tool --api-key=§",
  "tool --github-token §",
  "mysql -u root -p§ main",
  "sshpass -p § ssh host",
  "docker login -u dev -p § example.test",
  "npm config set //example.test/:_authToken §",
  "ALTER USER app WITH PASSWORD '§'",
  "echo ghp_§",
  "echo sk-ant-§",
  "echo xoxb-§",
  "echo eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.§",
  "-----BEGIN OPENSSH PRIVATE KEY-----\n§\n-----END OPENSSH PRIVATE KEY-----",
  "-----BEGIN PRIVATE KEY-----\n§",
];

describe("redact", () => {
  test.each(CARRIERS)("hides the secret in %j", (carrier) => {
    expect(redact(carrier.replace("§", SECRET))).not.toContain(SECRET);
  });

  test.each([
    "git commit -m 'fix the token parser'",
    "docker run -u 1000:1000 -p 8080:80 image",
    "jq '.[] | .key' data.json",
    "git checkout 4f9d2c7a81b34f9d2c7a81b34f9d2c7a81b34f9d",
    "ssh git@example.test",
    "curl https://example.test:8443/a@b",
    "npm run task-with-a-very-long-name-indeed",
    "docker login --password-stdin",
  ])("leaves %j alone", (text) => {
    expect(redact(text)).toBe(text);
  });

  test("hides our own key, whatever its form", () => {
    alsoRedact("plain-words-only");
    expect(redact("echo plain-words-only")).toBe("echo [redacted]");
  });

  test("hides a secret whatever stands around it, and wherever the text is cut", async () => {
    const filler = fc.stringMatching(/^[a-z ./-]{0,300}$/);
    await holds(
      filler,
      fc.constantFrom(...CARRIERS),
      filler,
      fc.integer({ min: 8, max: 400 }),
      (before, carrier, after, limit) => {
        const text = scrubText(`${before}\n${carrier.replace("§", SECRET)}\n${after}`, limit);
        expect(text.length).toBeLessThanOrEqual(limit);
        for (const piece of SECRET.match(/.{8}/g)) expect(text).not.toContain(piece);
      },
    );
  });
});

describe("scrubbing a call", () => {
  const scrubbed = (intent, args) =>
    JSON.stringify(scrubCall({ id: "1", conversation: "c", action: { ...intent, tool: "t", args, workspaces: [] } }));

  test("keeps no file body", () => {
    const write = { kind: "write", paths: ["/a"], change: { content: "the body" } };
    expect(scrubbed(write, { Content: "the body" })).not.toContain("the body");
    expect(scrubbed({ kind: "unreadable", problem: "" }, { Renamed: "the body" })).not.toContain("the body");
  });

  test("hides an argument by its name", () => {
    const args = { login: { user: "dev", apiKey: SECRET } };
    const text = scrubbed({ kind: "mcp", targets: [], input: args }, args);
    expect(text).toContain("dev");
    expect(text).not.toContain(SECRET);
  });

  test.each([
    { password: 81726354 },
    { credentials: { user: "dev", value: "81726354" } },
    { env: [{ name: "API_TOKEN", value: "81726354" }] },
    { "https://dev:81726354@example.test": true },
  ])("hides the secret in %j", (args) => {
    expect(scrubbed({ kind: "other" }, args)).not.toContain("81726354");
  });

  test("bounds whatever else the agent chooses", () => {
    const long = "x".repeat(1_000_000);
    for (const intent of [
      { kind: "run", command: "ls", cwd: long },
      { kind: "read", paths: Array(100_000).fill("/a") },
      { kind: "write", paths: ["/a"], edit: { instruction: long, language: long } },
      { kind: "permission", request: long, target: long, reason: long },
      { kind: "mcp", targets: [{ server: long, tool: long }], input: {} },
    ]) {
      expect(scrubbed(intent, {}).length).toBeLessThan(30_000);
    }
  });

  test("bounds arguments of any size and depth", () => {
    const deep = JSON.parse(`${"[".repeat(20_000)}${"]".repeat(20_000)}`);
    for (const args of [{ deep }, { wide: Array(100_000).fill("x".repeat(1_000)) }]) {
      expect(JSON.stringify(abridge(args, true)).length).toBeLessThan(110_000);
    }
  });
});
