// Real X.509 certificates from a private CA, written out as DER here so that the tests need no openssl.
import { createHash, generateKeyPairSync, randomBytes, sign } from "node:crypto";

const DAY_MS = 86_400_000;
const hex = (text) => Buffer.from(text, "hex");

function der(tag, ...parts) {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
  const { length } = body;
  const size = length < 128 ? [length] : length < 256 ? [0x81, length] : [0x82, length >> 8, length & 255];
  return Buffer.concat([Buffer.from([tag, ...size]), body]);
}

const sequence = (...parts) => der(0x30, ...parts);
const oid = (encoded) => der(0x06, hex(encoded));
const TRUE = der(0x01, [255]);
const ECDSA_SHA256 = sequence(oid("2a8648ce3d040302"));
const nameOf = ({ name }) => sequence(der(0x31, sequence(oid("550403"), der(0x0c, name))));
const time = (ms) => der(0x17, new Date(ms).toISOString().replace(/^\d\d|[-:T]|\.\d+/g, ""));
const extension = (id, value, critical = false) => sequence(oid(id), critical ? TRUE : "", der(0x04, value));
const alternativeName = (host) => (/^[\d.]+$/.test(host) ? der(0x87, host.split(".").map(Number)) : der(0x82, host));

function identity(name) {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const spki = publicKey.export({ type: "spki", format: "der" });
  return { name, privateKey, spki, keyId: createHash("sha1").update(spki).digest() };
}

function certify(subject, issuer, days, extensions) {
  const subjectKeyId = extension("551d0e", der(0x04, subject.keyId));
  const authorityKeyId = extension("551d23", sequence(der(0x80, issuer.keyId)));
  const body = sequence(
    der(0xa0, der(0x02, [2])),
    der(0x02, [1], randomBytes(8)),
    ECDSA_SHA256,
    nameOf(issuer),
    sequence(time(Date.now() - 30 * DAY_MS), time(Date.now() + days * DAY_MS)),
    nameOf(subject),
    subject.spki,
    der(0xa3, sequence(subjectKeyId, authorityKeyId, ...extensions)),
  );
  const certificate = sequence(body, ECDSA_SHA256, der(0x03, [0], sign("sha256", body, issuer.privateKey)));
  const lines = certificate.toString("base64").match(/.{1,64}/g);
  return `-----BEGIN CERTIFICATE-----\n${lines.join("\n")}\n-----END CERTIFICATE-----\n`;
}

/** A name that no resolver knows, so only a stand-in proxy can reach it. */
export const PROXIED_HOST = "gateway.invalid";

/** A new private CA. `pem` is its certificate; `issue()` gives a server's `{key, cert}`. Negative `days` expire it. */
export function privateCa() {
  const ca = identity(`Test CA ${randomBytes(4).toString("hex")}`);
  const mayIssue = [extension("551d13", sequence(TRUE), true), extension("551d0f", der(0x03, [1, 6]), true)];
  return {
    pem: certify(ca, ca, 30, mayIssue),
    issue({ hosts = ["localhost", "127.0.0.1", PROXIED_HOST], days = 30 } = {}) {
      const server = identity(hosts[0]);
      const names = extension("551d11", sequence(...hosts.map(alternativeName)));
      const forServers = extension("551d25", sequence(oid("2b06010505070301")));
      return {
        key: server.privateKey.export({ type: "pkcs8", format: "pem" }),
        cert: certify(server, ca, days, [names, forServers]),
      };
    },
  };
}
