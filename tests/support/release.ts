// Releases on loopback, and machines that hold only the tools a test names.
import { existsSync, mkdirSync, mkdtempSync, readdirSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { writeRelease } from "../../compile/release-folder.ts";
import { TARGETS } from "../../compile/targets.ts";
import { scratchRoot } from "./binary.ts";
import { onCleanup } from "./cleanup.ts";

export const CHECKOUT = join(import.meta.dir, "../..");

/** What any small Unix has. Neither Bun nor Node is among them. */
const BASICS =
  "sh bash dash cat chmod cp curl cut dirname env find grep gzip ldd ln mkdir mktemp mv readlink rm sed sha256sum shasum sleep stty tr uname";

/** Whether tests that need these tools must be skipped, which it then says. On Windows they always are. */
export function lacks(...tools) {
  const missing = process.platform === "win32" ? ["a Unix system"] : tools.filter((tool) => !Bun.which(tool));
  if (missing.length > 0) console.warn(`Skipping tests that need ${missing.join(" and ")}.`);
  return missing.length > 0;
}

/** An environment whose PATH holds the basics. In `tools`, a script replaces one, a path adds one, and null removes one. */
export function machine(home, tools = {}) {
  const bin = mkdtempSync(join(home.root, "bin"));
  const basics = Object.fromEntries(BASICS.split(" ").map((name) => [name, Bun.which(name)]));
  for (const [name, tool] of Object.entries({ ...basics, ...tools })) {
    if (tool && existsSync(tool)) symlinkSync(tool, join(bin, name));
    else if (tool) home.write(join(bin, name), `#!/bin/sh\n${tool}\n`, 0o755);
  }
  const TMPDIR = join(home.root, "tmp");
  mkdirSync(TMPDIR, { recursive: true });
  return { ...home.env, PATH: bin, TMPDIR };
}

/** An executable that keeps what it was given beside the home, and installs or clears itself as the real one would. */
const recorder = (target) => `#!/bin/sh
[ "$1" != --version ] || exit \${VERSION_EXIT:-0}
printf '%s\\n' ${target} "$@" >"$HOME/../argv"
printf %s "$UNBOUND_API_KEY" >"$HOME/../variable"
case $* in *--api-key-stdin*) cat >"$HOME/../stdin" ;; esac
[ -z "$INSTALL_EXIT" ] || exit $INSTALL_EXIT
case $* in
  *--dry-run* | mdm*) ;;
  *--clear*) rm -rf "$HOME/.unbound" ;;
  *) mkdir -p "$HOME/.unbound/bin" && cp "$0" "$HOME/.unbound/bin/" ;;
esac
`;

/** The recorder's target, then its arguments. Undefined if it was never handed over to. */
export const recorded = (home) => (home.exists("../argv") ? home.read("../argv").split("\n").slice(0, -1) : undefined);

/** Every name in the home but its project, and in its temporary folder. */
export const leftovers = (home) =>
  [...readdirSync(home.dir), ...readdirSync(join(home.root, "tmp"))].filter((name) => name !== "project");

/** Serves a folder until the test ends. A function in `answers`, by file name, answers in that file's place. */
export function serveFolder(folder) {
  const host = { folder, answers: {}, requests: [] };
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch(request) {
      const name = basename(new URL(request.url).pathname);
      const file = Bun.file(join(folder, name));
      host.requests.push(name);
      return (
        host.answers[name]?.(file, request) ?? (file.size ? new Response(file) : new Response("", { status: 404 }))
      );
    },
  });
  onCleanup(() => server.stop(true));
  return Object.assign(host, { url: server.url.origin });
}

/** Writes and serves a release, of recorders unless `pack` says otherwise. */
export async function serveRelease({ targets = TARGETS, pack = (target) => Bun.gzipSync(recorder(target)) } = {}) {
  const host = serveFolder(mkdtempSync(join(scratchRoot(), "release")));
  await writeRelease({ outdir: host.folder, targets, url: host.url, pack });
  return host;
}

/** The command line of `curl | bash`. */
export const pipeline = (host, args = [], shell = "bash") => [
  "/bin/sh",
  "-c",
  `curl -fsSL ${host.url}/install.sh | ${shell} -s -- "$@"`,
  "sh",
  ...args,
];
