import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { startGateway } from "../support/gateway.ts";
import { guarded, hookedHome } from "../support/guarded.ts";
import { KEY } from "../support/home.ts";
import { until } from "../support/process.ts";
import { startProxy } from "../support/proxy.ts";
import { PROXIED_HOST, privateCa } from "../support/tls.ts";

const ca = privateCa();

/** A home whose gateway has a certificate from the private CA. */
async function secured({ host = "127.0.0.1", certificate = ca.issue() } = {}) {
  const [home, gateway] = [await hookedHome(), await startGateway({ tls: certificate })];
  const url = `https://${host}:${gateway.port}`;
  home.connect(url);
  return { home, gateway, url, caFile: home.write("ca.pem", ca.pem) };
}

/** The outcome or cause for a forbidden command, which has to be the same direct and through the relay. */
async function verdict(home, env) {
  const ask = async () => {
    const { outcome } = await home.pre("echo forbidden", { env });
    return home.lastEntry().cause ?? outcome;
  };
  if (home.relayPid()) await home.killRelay();
  const direct = await ask();
  await home.relay();
  expect(await ask()).toBe(direct);
  return direct;
}

describe("certificates", () => {
  test.each(["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"])(
    "%s names a private CA, for that process only",
    async (variable) => {
      const { home, gateway, caFile } = await secured();
      const env = { [variable]: caFile };
      expect(await verdict(home, env)).toBe("deny");
      await home.post("ls", { env });
      await until(() => gateway.delivered.length === 1);
      await home.pre("echo forbidden");
      expect(home.lastEntry().cause).toBe("tls");
    },
  );

  test.skipIf(process.platform !== "linux")("the system's trust store is used", async () => {
    const { home } = await secured();
    // OpenSSL's way to move the system's store, which a test must not change.
    const store = join(home.write("certs/company.pem", ca.pem), "..");
    expect(await verdict(home, { SSL_CERT_DIR: store })).toBe("deny");
  });

  test.each([
    ["from another CA", () => privateCa().issue()],
    ["for another host", () => ca.issue({ hosts: ["other.invalid"] })],
    ["that has expired", () => ca.issue({ days: -1 })],
  ])("one %s never gets the key, whatever the environment says", async (_, issue) => {
    const { home, gateway, caFile } = await secured({ certificate: issue() });
    expect(await verdict(home, { SSL_CERT_FILE: caFile, NODE_TLS_REJECT_UNAUTHORIZED: "0" })).toBe("tls");
    expect(gateway.requests).toEqual([]);
  });

  test("a variable that names a missing or useless file does not undo a good one", async () => {
    const { home, caFile } = await secured();
    const useless = { CURL_CA_BUNDLE: "/no/such/file", REQUESTS_CA_BUNDLE: home.write("junk.pem", "junk") };
    expect(await verdict(home, { ...useless, SSL_CERT_FILE: caFile })).toBe("deny");
  });
});

describe("proxies", () => {
  test.each(["HTTPS_PROXY", "https_proxy", "ALL_PROXY"])("%s tunnels decisions and events", async (variable) => {
    const { home, gateway, caFile } = await secured({ host: PROXIED_HOST });
    const proxy = await startProxy();
    const env = { [variable]: proxy.url, SSL_CERT_FILE: caFile };
    expect(await verdict(home, env)).toBe("deny");
    await home.post("ls", { env });
    await until(() => gateway.delivered.length === 1);
    expect(proxy.tunnels[0].target).toBe(`${PROXIED_HOST}:${gateway.port}`);
    expect(JSON.stringify([proxy.tunnels, proxy.plain])).not.toContain(KEY);
  });

  test("credentials are sent and never logged; a refusal or a dead proxy is named as the cause", async () => {
    const { home, caFile } = await secured({ host: PROXIED_HOST });
    const proxy = await startProxy({ credentials: "me:p@ss-word" });
    const as = (user) => ({ HTTPS_PROXY: proxy.url.replace("//", `//${user}@`), SSL_CERT_FILE: caFile });
    expect(await verdict(home, as("me:p%40ss-word"))).toBe("deny");
    expect(await verdict(home, as("me:wrong-word"))).toBe("proxy");
    proxy.stop();
    expect(await verdict(home, as("me:p%40ss-word"))).toBe("proxy");
    expect(JSON.stringify(home.journal())).not.toContain("-word");
  });

  test("NO_PROXY is honoured, and the relay keeps nothing of the environment it was started in", async () => {
    const { home, caFile } = await secured({ host: "localhost" });
    const proxy = await startProxy();
    const env = { HTTPS_PROXY: proxy.url, SSL_CERT_FILE: caFile };
    expect(await verdict(home, { ...env, NO_PROXY: "example.test, localhost" })).toBe("deny");
    expect((await home.pre("echo forbidden", { env: { SSL_CERT_FILE: caFile } })).outcome).toBe("deny");
    expect(proxy.tunnels).toEqual([]);
  });

  test("a plain loopback request never goes to a proxy", async () => {
    const { home } = await guarded("antigravity", { fresh: true });
    const proxy = await startProxy();
    expect(await verdict(home, { HTTP_PROXY: proxy.url, http_proxy: proxy.url, ALL_PROXY: proxy.url })).toBe("deny");
    expect(proxy.connections).toBe(0);
  });
});

describe("what install used", () => {
  test.each(["flags", "variables"])("given as %s serves an agy that lacks them, and outranks others", async (how) => {
    const { home, gateway, url, caFile } = await secured({ host: PROXIED_HOST });
    const [proxy, other] = [await startProxy(), await startProxy()];
    const flags = how === "flags" ? ["--proxy", proxy.url, "--ca-file", caFile] : [];
    const env = how === "flags" ? {} : { HTTPS_PROXY: proxy.url, NODE_EXTRA_CA_CERTS: caFile };
    const installed = await home.run(["install", "--api-key", KEY, "--gateway-url", url, ...flags], { env });
    expect(installed).toMatchObject({ code: 0 });
    home.write(caFile, "");

    expect(await verdict(home, {})).toBe("deny");
    expect(await verdict(home, { HTTPS_PROXY: other.url, NO_PROXY: "*" })).toBe("deny");
    await home.post("ls");
    await until(() => gateway.delivered.length === 1);
    expect(other.connections).toBe(0);
  });
});
