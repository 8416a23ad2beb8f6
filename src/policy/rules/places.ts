import { isGlob, mayExpandTo } from "../glob.ts";
import { covers, folderOf, homeOf, isWithin, nameOf, relation, type Site } from "../site.ts";
import type { Touch } from "../step.ts";
import { among, isKnown, wordsOf } from "../words.ts";

const SYSTEM_FOLDERS = `/bin /boot /dev /etc /home /lib /lib32 /lib64 /opt /proc /root /run /sbin /srv /sys /usr /var /snap
  /nix /mnt /media /usr/bin /usr/sbin /usr/lib /usr/lib64 /usr/local /usr/share /usr/include /var/lib /private /system
  /system/library /library /applications /users /volumes`;

const WINDOWS_FOLDER =
  /^(?:\/mnt)?\/[a-z](?:\/(?:windows(?:\/system32)?|users|programdata|program files(?: \(x86\))?))?$/;

const TEMP_FOLDERS = ["/tmp", "/var/tmp", "/dev/shm", "/var/folders", "/c/windows/temp", "/c/temp"];

/** Folders that a build or a tool makes again. */
const GENERATED_FOLDERS = `node_modules bower_components __pycache__ .pytest_cache .mypy_cache .ruff_cache .tox .nox .eggs
  .ipynb_checkpoints .hypothesis htmlcov coverage .nyc_output dist build _build out target obj .next .nuxt .svelte-kit
  .turbo .vite .parcel-cache .sass-cache .cache cache .gradle .terraform .terragrunt-cache .venv venv cmakefiles
  deriveddata tmp temp .tmp __macosx`;

const GENERATED_FILES =
  ".ds_store thumbs.db desktop.ini .coverage .eslintcache cmakecache.txt npm-debug.log ._* .#* #*#";

const GENERATED_ENDINGS = `pyc pyo pyd py[co] py[cod] o obj a lo class egg-info tsbuildinfo gcda gcno gcov map cache tmp temp
  swp swo sw? sw[op] [oa] so dylib pdb orig rej aux elc beam hi`;

/** Whether a path is a disk or memory device, as opposed to a terminal, a stream or a source of bytes. */
export function isDevice(path: string): boolean {
  if (!path.startsWith("/dev/")) return /^\\\\\.\\/.test(path);
  return !/^\/dev\/(?:null|zero|full|u?random|std|fd\/|tty|pts\/|cu\.|shm\b|tcp\/|udp\/|console|kmsg|log$|serial|rfcomm|clipboard|mqueue\/|dsp|audio|lp\d|usb\/|video\d|fb\d|watchdog)/.test(
    path,
  );
}

/** The folder that a touch empties: `a/*` and a search for everything in `a` both come to `a`. */
export function emptied({ path, found }: Touch): string | undefined {
  if (found !== undefined && found !== "*") return undefined;
  let folder = path;
  while (among(nameOf(folder), "* ** .* *.* .[!.]* .[^.]* .??* ?*")) folder = folderOf(folder);
  return folder;
}

/** Whether a path is the root, a folder that the system needs, or a pattern that takes one in. */
export function isSystemFolder(path: string): boolean {
  const lower = path.toLowerCase();
  if (path === "" || among(lower, SYSTEM_FOLDERS) || WINDOWS_FOLDER.test(lower)) return true;
  return isGlob(path) && wordsOf(SYSTEM_FOLDERS).some((folder) => covers(lower, folder));
}

/** Whether a path is a home folder, or lies above ours. */
export function isHomeFolder(path: string, site: Site): boolean {
  return covers(path, site.home) || homeOf(path, site) === path;
}

/** Whether a path lies in a workspace. A workspace as wide as the home folder gives no such cover. */
export function isInWorkspace(path: string, site: Site): boolean {
  return site.workspaces.some((root) => isWithin(path, root) && !isWithin(site.home, root));
}

/** Whether a touch stays inside a temp folder, and clear of a home folder that lies in one. */
export function isInTemp({ path, found }: Touch, site: Site): boolean {
  if (isWithin(path, `${site.home}/appdata/local/temp`)) return true;
  if (among(relation(path, site.home), "same inside") && !isGlob(path.slice(0, site.home.length))) return false;
  if (site.workspaces.some((root) => isWithin(path, root))) return false;
  return TEMP_FOLDERS.some(
    (temp) => isWithin(path, temp) && (found !== undefined || (path !== temp && isKnown(path[temp.length + 1] ?? ""))),
  );
}

/** Whether a name, or a search's pattern for names or paths, can only be build output or a cache. */
export function isGenerated(pattern: string): boolean {
  const names = pattern.toLowerCase().split("/");
  const name = names.at(-1) as string;
  if (names.some((one) => among(one, GENERATED_FOLDERS)) || among(name, GENERATED_FILES) || name.endsWith("~"))
    return true;
  return name.includes(".") && among(name.slice(name.lastIndexOf(".") + 1), GENERATED_ENDINGS);
}

/** Whether a path is a checkout's `.git`, or a part of it that holds history. */
export function isGitData({ path, found }: Touch): boolean {
  if (path.includes("/node_modules/")) return false;
  if (found !== undefined && found !== "*" && mayExpandTo(found, ".git")) return true;
  if (mayExpandTo(nameOf(path), ".git")) return true;
  const at = path.lastIndexOf("/.git/");
  if (at < 0 || (found ?? path).endsWith(".lock")) return false;
  return among(path.slice(at + 6).split("/")[0], "* objects refs logs modules worktrees HEAD head index packed-refs");
}
