import { among, isKnown } from "../words.ts";
import { isDevice } from "./places.ts";
import { type CommandRule, having, lacking, saying, type Test } from "./rule.ts";

const looksLikeImage = (word: string) => /\.[a-z]\w*$|image|swap|^\/tmp\//i.test(word);

const namesDevice = (word = "") =>
  isDevice(word.slice(word.indexOf("=") + 1)) || (!isKnown(word.slice(0, 1)) && !looksLikeImage(word));

/** The same programs make and edit disk images, which are ordinary files. */
const onDevice: Test = ({ words }, _, { cwd }) => cwd === "/dev" || words.some(namesDevice);

const onUnclearPath: Test = (args, rest, step) =>
  rest.length > 0 && !onDevice(args, rest, step) && !rest.some(looksLikeImage);

const both =
  (first: Test, second: Test): Test =>
  (...given) =>
    first(...given) && second(...given);

const lastIsDevice: Test = (_, rest) => rest.length > 1 && namesDevice(rest.at(-1));

/** The option with which a formatter only shows what it would do. To the others, it gives a label. */
const isRealFormat: Test = (args) =>
  !args.has(args.program === "mkfs.xfs" || args.program === "newfs" ? "-N" : "--no-action") &&
  !(/^mk(?:e2fs|fs\.ext\d)$/.test(args.program) && args.has("-n"));

const formatting = (target: Test): CommandRule["on"] => ({
  "mkfs|mke2fs|mkswap|mkdosfs|mkntfs|mkexfatfs|mkreiserfs|jfs_mkfs|newfs|make-bcache|mkudffs|ubiformat|fdformat": both(
    target,
    isRealFormat,
  ),
  "bcachefs|integritysetup|veritysetup format": target,
  "cryptsetup luksformat|reencrypt": target,
  "cryptsetup-reencrypt": target,
});

const wiping = (target: Test): CommandRule["on"] => ({
  wipefs: both(target, (args) => args.has("-a", "--all", "-o", "--offset") && !args.has("-n", "--no-act")),
  "blkdiscard|scrub|sswap|sg_format|sg_sanitize|flash_erase|nandwrite": target,
});

const SFDISK_LOOKS = "-l --list -d --dump -J --json -s --show-size -g -F --list-free -V --verify -n --no-act";
const SGDISK_CHANGES = `-Z -z -o -d -n -N -t -l -R -g -m -G --zap --zap-all --clear --delete --new --largest-new --typecode
  --load-backup --replicate --mbrtogpt --gpttombr --randomize-guids`;

const partitioning = (target: Test): CommandRule["on"] => ({
  "fdisk|gdisk|cfdisk|cgdisk|fixparts": both(target, lacking("-l", "--list", "-x", "--list-details", "-s", "--getsz")),
  sfdisk: both(target, (args, rest) =>
    // With no new value, the `--part-` options print the old one.
    args.words.some((word) => word.startsWith("--part-")) ? rest.length > 2 : !args.has(...SFDISK_LOOKS.split(" ")),
  ),
  sgdisk: both(target, (args) => !args.has("-P", "--pretend") && args.has(...SGDISK_CHANGES.split(/\s+/))),
  parted: both(target, ({ words, input = "" }) =>
    /(?:^|\s)(?:mk(?:label|table|part|fs)|rm\s|resize)/.test([...words, input].join(" ")),
  ),
});

/** Commands that format, wipe or repartition storage. Plain writes to a device are a path rule. */
export const diskRules = (): CommandRule[] => [
  {
    id: "disk.format",
    tier: "core",
    decision: "deny",
    on: {
      ...formatting(onDevice),
      "woeusb|ventoy|ventoy2disk.sh|rpi-imager|caligula": both(onDevice, lacking("-l", "-u")),
      format: (_, rest) => rest.some((word) => /^[a-z]:[\\/]?$/i.test(word)),
      "format-volume": true,
      "geli init": true,
      diskutil: saying("erasedisk erasevolume reformat eraseoptical"),
    },
    reason: "This formats a device, destroying everything on it.",
    instead: "work on an image file, or ask the user to run it",
  },
  {
    id: "disk.wipe",
    tier: "core",
    decision: "deny",
    on: {
      ...wiping(onDevice),
      "nwipe|clear-disk": true,
      f3write: onDevice,
      f3probe: having("-n", "--destructive"),
      badblocks: having("-w"),
      "hdparm|sedutil-cli": ({ words }) =>
        words.some((word) =>
          /^--(?:security-erase|sanitize-[bco]|trim-sector|write-sector|make-bad|dco-restore|revertTP|yesI)/.test(word),
        ),
      "nvme|nvmecontrol|camcontrol format|sanitize|delete-ns|write-zeroes|write": true,
      "blkzone reset": true,
      "mt|mtd erase": true,
      "geli kill|clear|delkey": true,
      diskutil: saying("zerodisk randomdisk secureerase"),
      "asr restore": saying("--erase -erase"),
      "cryptsetup erase|lukserase|lukskillslot|luksremovekey|luksheaderrestore": true,
      "ddrescue|dd_rescue": (_, rest) => namesDevice(rest[1]),
      "e2image|bmaptool": lastIsDevice,
      "qemu-img convert": both(lastIsDevice, ({ words }) => isKnown(words.at(-1) ?? "")),
      fio: (args) =>
        args.values("--filename").some(isDevice) &&
        args.values("--rw", "--readwrite").some((mode) => !among(mode, "read randread")),
      "partclone|ntfsclone": ({ words }) =>
        words.some((word, at) => among(word, "-o -O --output --overwrite") && namesDevice(words[at + 1])),
    },
    reason: "This wipes a device, or the keys or signatures that make its data readable.",
    instead: "ask the user to run it",
  },
  {
    id: "disk.partition",
    tier: "core",
    decision: "deny",
    on: {
      ...partitioning(onDevice),
      "gpart|gpt destroy|delete|remove|create": true,
      "diskpart|initialize-disk|remove-partition|delpart|resizepart": true,
      partx: having("-d", "--delete"),
      "disklabel|bsdlabel": having("-w", "-e", "-E", "-R"),
      "systemd-repart": (args) => args.values("--dry-run").includes("no"),
      diskutil: saying("partitiondisk splitpartition mergepartitions"),
    },
    reason: "This changes a partition table, which can lose every file on the disk.",
    instead: "look with `lsblk` or `fdisk -l`, and ask the user to make the change",
  },
  {
    id: "disk.format-file",
    on: { ...formatting(onUnclearPath), ...wiping(onUnclearPath), ...partitioning(onUnclearPath) },
    reason:
      "This formats, wipes or partitions a path that is not named like a disk image, and so may be a device or a file that matters.",
    instead: "give the image a name that ends in .img",
  },
  {
    id: "disk.erase-attached",
    on: {
      fastboot: saying("erase format flash flashall -w"),
      flashrom: having("-w", "-E", "--write", "--erase"),
      "wodim|cdrecord": ({ words }) => words.some((word) => word.startsWith("blank=")),
    },
    reason: "This erases or overwrites a phone, a firmware chip or a disc.",
    instead: "ask the user to run it",
  },
];
