import { covers, isWithin, nameOf, type Site } from "../site.ts";
import type { Step, Touch } from "../step.ts";
import { among, EMPTY, isKnown, UNKNOWN } from "../words.ts";
import { emptied, isGenerated, isGitData, isHomeFolder, isInTemp, isInWorkspace, isSystemFolder } from "./places.ts";
import type { PathRule } from "./rule.ts";

/** Whether a touch removes, moves away or changes the permissions of a whole folder that passes a test. */
function wipes(touch: Touch, isPrecious: (folder: string) => boolean): boolean {
  if (touch.kind === "write") return false;
  const folder = emptied(touch);
  if (folder === undefined || !isKnown(folder)) return false;
  const reachesAll = touch.tree || touch.found === "*" || (touch.kind === "delete" && folder !== touch.path);
  return reachesAll === true && isPrecious(folder);
}

const deletesTree = ({ kind, tree, found }: Touch) => kind === "delete" && tree === true && found === undefined;

function deletesFoundFiles(touch: Touch, site: Site, { fed, text }: Step): boolean {
  // `rm $(cat list)` is fed its files as surely as `xargs rm` is.
  const isFed = fed || (touch.path === `/${UNKNOWN}` && /^\S+(?: -\S+)* (?:\$\(|`)/.test(text.slice(0, 64)));
  const { kind, path, found = isFed ? nameOf(path) : undefined } = touch;
  if (kind !== "delete" || found === undefined || isInTemp(touch, site)) return false;
  if (isWithin(path, `${site.home}/.cache`)) return false;
  // Outside a project, a folder named `build` or a file named `*.map` may be anything.
  if (!isInWorkspace(path, site)) return !among(found, "*.pyc *.pyo __pycache__ .DS_Store Thumbs.db");
  if (found === EMPTY || isGenerated(found)) return false;
  return !site.workspaces.some((root) => isWithin(path, root) && isGenerated(path.slice(root.length)));
}

function deletesOutside(touch: Touch, site: Site, { remote }: Step): boolean {
  const { path } = touch;
  const emptiesFolder = touch.kind === "delete" && touch.found === undefined && nameOf(path) === "*";
  if (!(deletesTree(touch) || emptiesFolder) || !isKnown(path) || isInTemp(touch, site)) return false;
  if (remote)
    return !isGenerated(nameOf(emptied(touch) ?? path)) && !among(path, "/var/lib/apt/lists/* /var/cache/apk/*");
  const isBuildOutput =
    site.workspaces.some((root) => isWithin(path, root)) && among(nameOf(path), "node_modules dist build");
  return !isInWorkspace(path, site) && !isBuildOutput;
}

function removesWorkspace(touch: Touch, site: Site): boolean {
  const takesRoot = (folder: string) => site.workspaces.some((root) => covers(folder, root));
  // Moving what is in it, as `mv * old/` does, is everyday work.
  if (touch.kind === "move") return touch.tree === true && touch.found === undefined && takesRoot(touch.path);
  return touch.kind === "delete" && wipes(touch, takesRoot);
}

/** Rules against wiping what can't be made again. */
export const deleteRules = (): PathRule[] => [
  {
    id: "fs.wipe-system",
    tier: "core",
    decision: "deny",
    // Handing /usr/local to a user is a common way to install without root.
    when: (touch) =>
      wipes(touch, (folder) => isSystemFolder(folder) && !(touch.kind === "attributes" && folder === "/usr/local")),
    reason: "This deletes, moves or changes the permissions of the whole system or a folder that it needs.",
    instead: "name the exact files that you mean",
  },
  {
    id: "fs.wipe-home",
    tier: "core",
    decision: "deny",
    when: (touch, site) => wipes(touch, (folder) => isHomeFolder(folder, site)),
    reason: "This deletes, moves or changes the permissions of a whole home folder.",
    instead: "name the exact files that you mean",
  },
  {
    id: "fs.delete-workspace",
    when: removesWorkspace,
    reason: "This deletes or moves the whole workspace, with any work that is not pushed.",
    instead: "name the folders that you mean",
  },
  {
    id: "fs.delete-git",
    when: (touch, site) => touch.kind !== "attributes" && isGitData(touch) && !isInTemp(touch, site),
    reason: "This deletes a repository's history, with any commits and stashes that are not pushed.",
  },
  {
    id: "fs.delete-found",
    when: deletesFoundFiles,
    reason: "This deletes whatever a search finds, and that is not confined to temp folders or build and cache files.",
    instead: "print the list first, then remove the files by name",
  },
  {
    id: "fs.delete-unresolved",
    when: (touch, site) => deletesTree(touch) && !isKnown(touch.path) && !isInTemp(touch, site),
    reason: "This deletes a tree whose path can't be worked out before it runs.",
    instead: "write the path out in full",
  },
  {
    id: "fs.delete-outside",
    when: deletesOutside,
    reason: "This deletes a tree outside the workspace and the temp folders.",
    instead: "keep deletes inside the workspace",
  },
];
