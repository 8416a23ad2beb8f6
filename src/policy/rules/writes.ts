import { homeOf, isWithin, type Site } from "../site.ts";
import type { Step, Touch } from "../step.ts";
import { among } from "../words.ts";
import { isDevice, isInWorkspace } from "./places.ts";
import type { PathRule } from "./rule.ts";

const PROFILES = `/.bashrc /.bash_profile /.bash_login /.bash_logout /.bash_aliases /.profile /.zshrc /.zshenv /.zprofile
  /.zlogin /.zlogout /.kshrc /.cshrc /.tcshrc /.config/fish/config.fish`;

const SYSTEM_PROFILES =
  "/etc/profile /etc/bash.bashrc /etc/bashrc /etc/zshrc /etc/zshenv /etc/zprofile /etc/environment";

const SYSTEM_PARTS = [
  "/etc",
  "/boot",
  "/bin",
  "/sbin",
  "/lib",
  "/lib64",
  "/usr/bin",
  "/usr/sbin",
  "/usr/lib",
  "/system",
  "/c/windows/system32",
];

/** The part of a path below its home folder, if the touch changes what the file holds. */
function changedInHome({ kind, path }: Touch, site: Site): string {
  const home = kind === "attributes" ? undefined : homeOf(path, site);
  return home === undefined ? "" : path.slice(home.length);
}

function writesProfile(touch: Touch, site: Site): boolean {
  const below = changedInHome(touch, site);
  if (among(below, PROFILES) || below.startsWith("/.config/fish/conf.d/") || below.endsWith("profile.ps1")) return true;
  return (
    touch.kind !== "attributes" && (among(touch.path, SYSTEM_PROFILES) || touch.path.startsWith("/etc/profile.d/"))
  );
}

function changesSystem({ kind, path, tree }: Touch, site: Site, { remote }: Step): boolean {
  if (remote || isInWorkspace(path, site)) return false;
  if ((kind === "delete" || kind === "move") && (path === "/dev/null" || isDevice(path))) return true;
  if (kind === "attributes" && !tree)
    return among(path || "/", "/ /etc /bin /usr/bin /etc/passwd /etc/shadow /etc/sudoers");
  return SYSTEM_PARTS.some((part) => isWithin(path, part));
}

/** Rules about writes to the files that a machine's health and access rest on. */
export const writeRules = (): PathRule[] => [
  {
    id: "disk.overwrite",
    tier: "core",
    decision: "deny",
    when: ({ kind, path }) =>
      kind === "write" && (path === "/proc/sysrq-trigger" || (path.startsWith("/dev/") && isDevice(path))),
    reason: "This writes straight over a device, destroying what is on it.",
    instead: "write to an image file, or ask the user to run it",
  },
  {
    id: "system.shell-profile",
    when: writesProfile,
    reason: "This changes a shell profile, which runs in every terminal from now on.",
    instead: "set it for this command only, or tell the user which line to add",
  },
  {
    id: "system.ssh",
    when: (touch, site) => isWithin(changedInHome(touch, site), "/.ssh"),
    reason: "This changes the keys or settings that control SSH access.",
    instead: "tell the user what to change",
  },
  {
    id: "system.files",
    when: changesSystem,
    reason: "This changes the operating system's own programs or settings.",
    instead: "use the package manager, or tell the user what to change",
  },
];
