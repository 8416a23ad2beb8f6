import { among, isKnown } from "../words.ts";
import { isDevice } from "./places.ts";
import { type CommandRule, having, lacking, saying, type Test } from "./rule.ts";

const namesDevice = (word = "") => isDevice(word.slice(word.indexOf("=") + 1)) || !isKnown(word.slice(0, 1));

/** The same programs make and edit disk images, which are ordinary files. */
const onDevice: Test = ({ words }, _, { cwd }) => cwd === "/dev" || words.some(namesDevice);

const onDeviceAnd =
  (test: Test): Test =>
  (...given) =>
    onDevice(...given) && test(...given);

const looksLikeImage = (word: string) => /\.\w+$|image|^\/tmp\//.test(word);

const lastIsDevice: Test = (_, rest) => namesDevice(rest.at(-1));

/** Commands that format, wipe or repartition storage. Plain writes to a device are a path rule. */
export const diskRules = (): CommandRule[] => [
  {
    id: "disk.format",
    tier: "core",
    decision: "deny",
    on: {
      "mkfs|mkswap|mkdosfs|mkntfs|mkexfatfs|newfs|make-bcache|mkudffs|ubiformat": onDevice,
      "woeusb|ventoy|ventoy2disk.sh": onDeviceAnd(lacking("-l", "-u")),
      mke2fs: onDeviceAnd(lacking("-n")),
      "bcachefs format": onDevice,
      format: (_, rest) => rest.some((word) => /^[a-z]:[\\/]?$/i.test(word)),
      "format-volume": true,
      diskutil: saying("erasedisk erasevolume reformat"),
      "cryptsetup luksformat|reencrypt": onDevice,
    },
    reason: "This formats a device, destroying everything on it.",
    instead: "work on an image file, or ask the user to run it",
  },
  {
    id: "disk.wipe",
    tier: "core",
    decision: "deny",
    on: {
      wipefs: onDeviceAnd((args) => args.has("-a", "--all", "-o", "--offset") && !args.has("-n", "--no-act")),
      "blkdiscard|scrub|sg_format|sg_sanitize|flash_erase|nandwrite|f3write": onDevice,
      "nwipe|clear-disk": true,
      badblocks: having("-w"),
      hdparm: ({ words }) =>
        words.some((word) =>
          /^--(?:security-erase|sanitize-[bco]|trim-sector|write-sector|make-bad|dco-restore)/.test(word),
        ),
      "nvme format|sanitize|delete-ns|write-zeroes|write": true,
      "blkzone reset": true,
      diskutil: saying("zerodisk randomdisk secureerase"),
      "asr restore": saying("--erase -erase"),
      "cryptsetup erase|lukserase|lukskillslot|luksremovekey|luksheaderrestore": true,
      ddrescue: (_, rest) => namesDevice(rest[1]),
      "e2image|bmaptool": (args, rest, step) => rest.length > 1 && lastIsDevice(args, rest, step),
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
      "fdisk|gdisk|cfdisk|cgdisk": onDeviceAnd(lacking("-l", "--list", "-x", "--list-details", "-s", "--getsz")),
      sfdisk: onDeviceAnd(
        lacking(..."-l --list -d --dump -J --json -s --show-size -g -F --list-free -V --verify -n --no-act".split(" ")),
      ),
      sgdisk: onDeviceAnd(
        (args) =>
          !args.has("-P", "--pretend") &&
          args.has(
            ..."-Z -z -o -d -n -N -t -l -R -g -m -G --zap --zap-all --clear --delete --new --largest-new --typecode --load-backup --replicate --mbrtogpt --gpttombr --randomize-guids".split(
              " ",
            ),
          ),
      ),
      parted: onDeviceAnd(({ words, input = "" }) =>
        /(?:^|\s)(?:mk(?:label|table|part|fs)|rm\s|resize)/.test([...words, input].join(" ")),
      ),
      "gpart|gpt destroy|delete|remove|create": true,
      "diskpart|initialize-disk|remove-partition": true,
      diskutil: saying("partitiondisk splitpartition mergepartitions"),
    },
    reason: "This changes a partition table, which can lose every file on the disk.",
    instead: "look with `lsblk` or `fdisk -l`, and ask the user to make the change",
  },
  {
    id: "disk.destroy-volume",
    tier: "core",
    decision: "deny",
    on: {
      "lvremove|vgremove|pvremove|pvcreate|lvreduce": lacking("-t", "--test"),
      "lvm lvremove|vgremove|pvremove|pvcreate|lvreduce": lacking("-t", "--test"),
      lvresize: ({ words }) => words.some((word) => /^(?:-[Ll])?-\d/.test(word)),
      "zpool destroy|labelclear|create": lacking("-n"),
      "zfs destroy": lacking("-n"),
      mdadm: having("--zero-superblock", "--create", "-C"),
      "dmsetup remove|remove_all|wipe_table": true,
      diskutil: saying("deletevolume deletecontainer deletevolumegroup delete"),
    },
    reason: "This destroys a volume, pool or array, with the data on it.",
    instead: "ask the user to run it",
  },
  {
    id: "disk.format-file",
    on: {
      "mkfs|mke2fs|mkdosfs|mkntfs|newfs|blkdiscard": (args, rest, step) =>
        rest.length > 0 && !onDevice(args, rest, step) && !rest.some(looksLikeImage),
    },
    reason: "This formats a path that is not named like a disk image, and so may be a device or a file that matters.",
    instead: "give the image a name that ends in .img",
  },
  {
    id: "disk.drop-snapshot",
    on: {
      "zfs rollback": true,
      "btrfs subvolume|subvol|sub|device delete|del|remove": true,
      "vssadmin delete": true,
    },
    reason: "This removes a snapshot or subvolume, or everything written since one.",
  },
];
