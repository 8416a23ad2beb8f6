import { existsSync, realpathSync } from "node:fs";
import { attempt } from "../core/errors.ts";
import { folderOf, isWithin, locate, type Site } from "./site.ts";

/** A located path as this system spells it, or undefined if it belongs to another system. */
export function nativePath(path: string, site: Site): string | undefined {
  if (!site.windows) return path || "/";
  return process.platform === "win32" && path[2] === "/" ? `${path[1]}:${path.slice(2)}` : undefined;
}

function lookUp(path: string, site: Site): string {
  for (let part = path; part !== ""; part = folderOf(part)) {
    const native = nativePath(part, site);
    if (native === undefined) break;
    if (!existsSync(native)) continue;
    const real = attempt(() => realpathSync.native(native)) ?? native;
    return real === native ? path : locate(real, "", site) + path.slice(part.length);
  }
  return path;
}

/** A path with the links in its existing part followed. */
export function realPath(path: string, site: Site): string {
  site.real ??= new Map();
  return site.real.getOrInsertComputed(path, () => lookUp(path, site));
}

/** Where a path leads, spelled from the workspace or home as we know them, since those may be links themselves. */
export function followLinks(path: string, site: Site): string {
  const real = realPath(path, site);
  if (real === path) return path;
  for (const root of [...site.workspaces, site.home]) {
    const realRoot = realPath(root, site);
    if (isWithin(real, realRoot)) return root + real.slice(realRoot.length);
  }
  return real;
}
