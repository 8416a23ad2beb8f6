import { gitSubcommand } from "../shell/args.ts";
import type { Step } from "../step.ts";
import { among } from "../words.ts";
import { cloudRules } from "./cloud.ts";
import { credentialRules } from "./credentials.ts";
import { databaseRules } from "./databases.ts";
import { diskRules } from "./disks.ts";
import { gitRules } from "./git.ts";
import { infrastructureRules } from "./infrastructure.ts";
import { type CommandRule, type Rule, rulesOf } from "./rule.ts";
import { signalRules } from "./signals.ts";
import { systemRules } from "./system.ts";
import { volumeRules } from "./volumes.ts";

/** The programs that each table is about. A table is built only when a command runs one of them. */
export const TABLES: [programs: string, build: () => CommandRule[]][] = [
  ["git hg svn bfg", gitRules],
  [
    `mkfs mke2fs mkswap mkdosfs mkntfs mkexfatfs newfs format format-volume make-bcache diskutil cryptsetup wipefs
    blkdiscard badblocks nwipe scrub hdparm nvme sg_format sg_sanitize clear-disk ddrescue e2image partclone bmaptool
    blkzone flash_erase asr f3write fdisk sfdisk cfdisk gdisk cgdisk sgdisk parted gpart gpt diskpart initialize-disk
    remove-partition bcachefs mkudffs ubiformat nandwrite ntfsclone woeusb ventoy ventoy2disk.sh mkreiserfs jfs_mkfs
    fdformat integritysetup veritysetup cryptsetup-reencrypt sswap fixparts rpi-imager caligula geli f3probe sedutil-cli
    nvmecontrol camcontrol mt mtd dd_rescue qemu-img fio delpart resizepart partx disklabel bsdlabel systemd-repart
    fastboot flashrom wodim cdrecord`,
    diskRules,
  ],
  [
    `lvremove vgremove pvremove pvcreate lvreduce lvresize lvconvert vgreduce vgcfgrestore lvm zpool zfs mdadm dmraid
    dmsetup btrfs bcachefs stratis gmirror gstripe graid gvinum drbdadm ceph-volume diskutil remove-virtualdisk
    remove-storagepool resize2fs ntfsresize fatresize xfs_repair snapper bectl beadm vssadmin wbadmin wmic timeshift
    tmutil restic borg`,
    volumeRules,
  ],
  [
    `terraform tofu terragrunt pulumi cdk cdktf sam serverless sls sst kubectl oc helm helmfile eksctl kops kubeadm
    argocd flux velero nomad consul vault etcdctl docker podman nerdctl docker-compose podman-compose vagrant virsh
    vboxmanage multipass lxc incus amplify copilot eb terraspace aws-nuke cloud-nuke juju kind minikube k3d talosctl
    skaffold istioctl kapp clusterctl rosa colima limactl docker-machine wsl qm pct lxc-destroy machinectl remove-vm`,
    infrastructureRules,
  ],
  [
    `aws gcloud gsutil bq az azd azcopy doctl hcloud linode-cli oci openstack scw ibmcloud s3cmd mc rclone heroku fly
    flyctl vercel netlify railway wrangler firebase gh glab npm pnpm cargo gem supabase pscale neonctl atlas vultr-cli civo cf
    dokku databricks s5cmd b2 hdfs hadoop ceph rbd gluster curl remove-az remove-s3 remove-ec2 remove-rds remove-ddb`,
    cloudRules,
  ],
  [
    `psql pgcli mysql mariadb mycli sqlite3 sqlite duckdb sqlcmd sqlplus clickhouse clickhouse-client cqlsh cockroach
    snowsql usql trino invoke-sqlcmd bq wrangler turso mongo mongosh redis-cli valkey-cli dropdb pg_dropcluster
    mysqladmin mariadb-admin pg_restore mongorestore influx rails rake prisma supabase python django-admin php artisan
    mix flyway liquibase sequelize sequelize-cli typeorm dotnet dbmate alembic wp drush kafka-topics kafka-topics.sh curl
    litecli mysqlsh beeline hive spark-sql snow cypher-shell heroku aws gcloud dropuser mongoimport pg_resetwal
    rabbitmqctl nodetool manage.py console knex sqlx diesel goose migrate mvn mvnw gradle gradlew`,
    databaseRules,
  ],
  [
    `unbound-agy shred srm wipe sdelete crontab shutdown reboot halt poweroff init systemctl stop-computer
    restart-computer kill killall5 userdel deluser dscl sysadminctl sfill cipher reg bcdedit fdupes jdupes`,
    systemRules,
  ],
  [
    "security gpg gpg2 secret-tool getent kubectl oc aws gcloud az curl wget nc ncat netcat socat sh bash zsh",
    credentialRules,
  ],
];

/** Programs that have a name for each file system or resource, as in `mkfs.ext4` and `Remove-AzVM`. */
const STEMS = ["mkfs", "newfs", "partclone", "remove-az", "remove-s3", "remove-ec2", "remove-rds", "remove-ddb"];

/** Subcommands of git that no rule is about, so that the commonest commands of all build no table. */
const HARMLESS_GIT = "status diff log show add commit rev-parse ls-files blame grep";

function isOneOf(alternatives: string, word: string): boolean {
  return !word.includes("|") && `|${alternatives}|`.includes(`|${word.toLowerCase()}|`);
}

/** The built-in rules that a step's command breaks, or that its signal names. */
export function stepFindings(step: Step): Rule[] {
  const { command, signal } = step;
  if (signal) return signalRules().filter(({ id }) => id === signal);
  if (!command || command.asksForHelp) return [];
  const program = STEMS.find((stem) => command.program.startsWith(stem)) ?? command.program;
  if (program === "git" && among(command.operands[0], HARMLESS_GIT)) return [];
  const tables = TABLES.filter(([programs]) => among(program, programs));
  if (tables.length === 0) return [];

  // git's rules name its subcommands as their programs, since each has options of its own.
  const args = program === "git" ? gitSubcommand(command) : command;
  const name = program === "git" ? args.program : program;
  const isDryRun = args.has("--dry-run", "--dryrun", "--what-if", "-WhatIf", "-whatif");
  if (args.asksForHelp || (isDryRun && !args.values("--dry-run").includes("no"))) return [];
  const breaks = ({ on }: CommandRule) => {
    for (const pattern in on) {
      if (!pattern.includes(name)) continue;
      const [programs = "", ...subcommands] = pattern.split(" ");
      const rest = isOneOf(programs, name) ? args.after(subcommands, isOneOf) : undefined;
      const test = on[pattern];
      if (rest && (test === true || test?.(args, rest, step))) return true;
    }
    return false;
  };
  return tables.flatMap(([, build]) => rulesOf(build).filter(breaks));
}
