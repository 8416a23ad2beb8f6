/** How to find the command that a program runs. */
export interface Wrapper {
  /** The subcommands that come first, each as a list of alternatives. */
  lead?: string[][];
  /** The options that take a value. */
  valued?: string;
  /** How many operands come before the command. */
  skip?: number;
  /** Options whose value is shell text. */
  script?: string;
  /** Options whose value is the folder that the command runs in. */
  folder?: string;
  /** Options with which it runs nothing. */
  inert?: string;
  /** The words are joined and given to a shell. */
  joins?: boolean;
  /** The command is whatever follows `--`. Without that there is none, unless `skip` says where it starts. */
  dashes?: boolean;
  /** Each operand is shell text. */
  each?: boolean;
  /** It runs elsewhere, in this folder. */
  remote?: string;
}

const CONTAINER = "/container/work";
const CONTAINER_OPTIONS = `-e -u -w -v -p -l -m -h --env --env-file --user --workdir --volume --publish --name --network
  --net --mount --entrypoint --platform --label --memory --cpus --gpus --hostname --add-host --cap-add --device --index
  --restart --pull --shm-size --security-opt --tmpfs --detach-keys`;

/** Programs that run another command. */
export const WRAPPERS: Record<string, Wrapper> = {
  "sudo doas run0 pkexec gsudo": {
    valued: "-u -g -h -p -C -D -R -T -U -r -t --user --group --host --prompt --chdir --role --type",
    folder: "-D --chdir",
    inert: "-l --list -e --edit",
  },
  env: { valued: "-u -C -S -P -a --unset --chdir --split-string", script: "-S --split-string", folder: "-C --chdir" },
  command: { inert: "-v -V" },
  "builtin nohup setsid busybox toybox unbuffer chronic noglob nocorrect cross-env torsocks fakeroot call microk8s k3s k0s minikube shx entr arch prlimit setpriv":
    {},
  exec: { valued: "-a" },
  time: { valued: "-f -o --format --output" },
  timeout: { valued: "-s -k --signal --kill-after", skip: 1 },
  "nice ionice": { valued: "-n -c -p --adjustment --class --classdata" },
  stdbuf: { valued: "-i -o -e" },
  "numactl xcrun cpulimit": { valued: "-N -m -C -l --sdk -sdk" },
  "hyperfine concurrently": { valued: "-w -r -n -c -p --warmup --runs --prepare --names", each: true },
  ansible: { valued: "-a --args", script: "-a --args", dashes: true, remote: "~" },
  "pssh parallel-ssh pdsh clush": { valued: "-h -H -l -w -g -p -t", joins: true, remote: "~" },
  adb: { lead: [["shell"]], joins: true, remote: CONTAINER },
  "dotenv dotenv-cli": { lead: [["run"], []], valued: "-e -f -c -v" },
  "taskset chrt setarch gosu su-exec faketime": { skip: 1 },
  chroot: { valued: "--userspec --groups", skip: 1 },
  "caffeinate xvfb-run proxychains proxychains4 firejail systemd-run systemd-inhibit unshare eatmydata": {
    valued: "-t -w -s --unit --property",
  },
  nsenter: { valued: "-t --target" },
  "strace ltrace valgrind": { valued: "-e -o -p -s -u -E" },
  flock: { valued: "-w -E -c --timeout --command", script: "-c --command", skip: 1 },
  "su runuser sg script nix-shell": {
    valued: "-c -s -u -g --command --shell --user --run",
    script: "-c --command --run",
    dashes: true,
  },
  watch: { valued: "-n --interval", joins: true },
  sshpass: { valued: "-p -f -d -P" },
  "ssh autossh mosh": {
    valued: "-b -B -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w",
    skip: 1,
    joins: true,
    remote: "~",
  },
  wsl: { valued: "-d -u --distribution --user --cd", joins: true },
  "docker podman nerdctl docker-compose podman-compose": {
    lead: [["exec run"], ["container compose", "exec run"]],
    valued: CONTAINER_OPTIONS,
    folder: "-w --workdir",
    skip: 1,
    remote: CONTAINER,
  },
  "kubectl oc": {
    lead: [["exec run debug rsh"]],
    valued: "-n -c --namespace --container --context",
    skip: 1,
    dashes: true,
    remote: CONTAINER,
  },
  "lxc incus multipass": { lead: [["exec"]], skip: 1, remote: CONTAINER },
  "vagrant gcloud fly flyctl": {
    lead: [["ssh"], ["compute", "ssh"]],
    valued: "-c -C --command",
    script: "-c -C --command",
    dashes: true,
    remote: "~",
  },
  "npx bunx pnpx uvx": { valued: "-p -c --package --call --from --with", script: "-c --call" },
  "npm pnpm yarn bundle": { lead: [["exec dlx x"]], valued: "-p -c --package --call", script: "-c --call" },
  "uv poetry pipenv pdm hatch pipx conda mamba micromamba pixi rye terramate": {
    lead: [["run"]],
    valued: "-n -p -e --name --prefix --python --with --project --directory --extra --group --env-file",
  },
  direnv: { lead: [["exec"]], skip: 1 },
  "mise asdf aws-vault doppler op dotenvx infisical railway": { dashes: true },
  heroku: { lead: [["run"]], valued: "-a --app", joins: true, remote: CONTAINER },
  tmux: { lead: [["new new-session new-window split-window send-keys"]], valued: "-s -t -n -c", joins: true },
  screen: { valued: "-S -c -t" },
};

/** Images that start the tool of their name, so that a container's command is that tool's arguments. */
export const TOOL_IMAGES = "terraform tofu terragrunt pulumi aws kubectl helm rclone mc git flyway liquibase";

/** Tools with rules that a package manager runs by their bare name, as in `pnpm prisma`. */
export const PACKAGE_TOOLS = "prisma rimraf cdk sequelize typeorm wrangler supabase sst serverless firebase vercel";
