import type { Action } from "../core/action.ts";
import type { Paths } from "../core/paths.ts";
import { isGlob, mayExpandTo } from "./glob.ts";
import { among, isKnown, UNKNOWN } from "./words.ts";

const MAX_PATH = 4096;

/** The folders that give a path its meaning. Rules see every path in the one form that `locate` gives. */
export interface Site {
  paths: Paths;
  home: string;
  cwd: string;
  workspaces: string[];
  /** Whether the action comes from Windows, whatever system this is. */
  windows: boolean;
  /** Where the paths that were looked up lead. */
  real?: Map<string, string>;
}

function hasDrive(path: string): boolean {
  return path[1] === ":" && (path.length === 2 || path[2] === "/" || path[2] === "\\");
}

/** A name in the letter case that `locate` gives it. */
export function foldCase(text: string, site: Site): string {
  return site.windows || process.platform === "darwin" ? text.toLowerCase() : text;
}

function absolute(path: string, cwd: string, site: Site): string {
  if (path.startsWith("//./") || path.startsWith("//?/")) {
    return hasDrive(path.slice(4)) && path.length > 6 ? absolute(path.slice(4), cwd, site) : `/dev/${path.slice(4)}`;
  }
  if (hasDrive(path)) return `/${path[0]}/${path.slice(2)}`.toLowerCase();
  if (path[0] === "/") return path;
  if (path[0] !== "~") return isKnown(path.slice(0, 1)) ? `${cwd}/${path}` : `/${path}`;
  const user = path.slice(1).split("/", 1)[0] as string;
  if (user === "+" || user === "-") return (user === "+" ? cwd : `/${UNKNOWN}`) + path.slice(2);
  if (user === "" || site.home.endsWith(`/${user}`)) return site.home + path.slice(1 + user.length);
  return `${user === "root" ? "" : "/home"}/${path.slice(1)}`;
}

/** A path as absolute, with forward slashes and no `..`. `C:\Users` is `/c/users`, and the root is "". */
export function locate(path: string, cwd: string, site: Site): string {
  const slashed = site.windows || hasDrive(path) || path.startsWith("\\\\") ? path.replaceAll("\\", "/") : path;
  const names: string[] = [];
  for (const name of absolute(slashed, cwd, site).split("/")) {
    if (name === "..") {
      if (isKnown(names.at(-1) ?? "")) names.pop();
      else names.splice(0, names.length, UNKNOWN);
    } else if (name !== "" && name !== ".") names.push(name);
  }
  // macOS keeps these behind links.
  if (names[0] === "private" && among(names[1], "etc tmp var")) names.shift();
  const located = names.length === 0 ? "" : foldCase(`/${names.join("/")}`, site);
  return located.length > MAX_PATH ? `${located.slice(0, MAX_PATH)}${UNKNOWN}` : located;
}

/** The home folder, anyone's, that a path is or lies in. */
export function homeOf(path: string, site: Site): string | undefined {
  if (isWithin(path, site.home)) return site.home;
  const names = path.split("/", 5);
  if (names[1] === "root") return "/root";
  const drive = names[1] === "mnt" ? 2 : 1;
  const at = names[drive]?.length === 1 ? drive + 1 : 1;
  return among(names[at], "home users Users") && names[at + 1] ? names.slice(0, at + 2).join("/") : undefined;
}

/** Where an action takes place. */
export function siteOf({ cwd, workspaces }: Action, paths: Paths): Site {
  const start = cwd ?? workspaces[0];
  const windows = hasDrive(start ?? paths.home) || start?.startsWith("\\\\") === true;
  const site: Site = { paths, home: "", cwd: `/${UNKNOWN}`, workspaces: [], windows };
  site.home = locate(paths.home, site.cwd, site);
  site.workspaces = workspaces.map((root) => locate(root, site.cwd, site));
  if (start !== undefined) site.cwd = locate(start, site.cwd, site);
  if (windows && !hasDrive(paths.home)) site.home = homeOf(site.cwd, site) ?? site.home;
  return site;
}

/** Whether a path is a folder or lies in it. */
export function isWithin(path: string, folder: string): boolean {
  return path.startsWith(folder) && (path.length === folder.length || path[folder.length] === "/");
}

/** How a path, which may be a shell pattern, stands to a place: the same, a folder above it, or inside it. */
export function relation(path: string, place: string): "same" | "above" | "inside" | undefined {
  if (!isGlob(path)) {
    if (isWithin(path, place)) return path === place ? "same" : "inside";
    return isWithin(place, path) ? "above" : undefined;
  }
  const [ours, theirs] = [path.split("/"), place.split("/")];
  if (!theirs.every((name, at) => at >= ours.length || mayExpandTo(ours[at] as string, name))) return undefined;
  if (ours.length === theirs.length) return "same";
  return ours.length < theirs.length ? "above" : "inside";
}

/** Whether a path is, or is above, a place. */
export function covers(path: string, place: string): boolean {
  return among(relation(path, place), "same above");
}

/** The last name in a path. */
export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** The folder that holds a path. */
export function folderOf(path: string): string {
  return path.slice(0, Math.max(path.lastIndexOf("/"), 0));
}
