#!/bin/sh
# Installs unbound-agy: builds it in a checkout, or downloads a release, then hands over to `unbound-agy install`.
# The script is one { block }, so a copy that was cut off is a syntax error and runs nothing.
{
set -eu

# `bun run release` fills this in.
RELEASE_URL=''

usage() {
  cat <<'HELP'
Installs unbound-agy, a guard for Google's Antigravity agent. Run it again to upgrade.

  ./install.sh [options]                                      in a checkout: build, then install
  curl -fsSL <release>/install.sh | bash -s -- [options]      download a release, then install

  --api-key KEY        Your Unbound key. With no key, the built-in rules decide
  --api-key-stdin      Read the key from stdin, or from the terminal when this script is piped
  --domain HOST        Get a key by signing in with a browser
  --gateway-url URL    Your gateway
  --backend-url URL    Your backend
  --proxy URL          Reach the gateway through this proxy
  --ca-file FILE       Trust this private CA for the gateway
  --dry-run            Show what would change, and change nothing
  --clear              Uninstall
  --mdm                Install for every user of this device, as root

Every option but --mdm goes to `unbound-agy install`, or with --mdm to `unbound-agy mdm install`.

  UNBOUND_API_KEY            The key, kept out of the process list
  UNBOUND_AGY_RELEASE_URL    Download from this folder instead (https, or loopback)
HELP
}

# Takes what failed, the next step and, optionally, an exit code.
fail() {
  printf '✖ %s\n  Nothing was changed. %s\n' "$1" "$2" >&2
  exit "${3:-1}"
}

has() {
  command -v "$1" >/dev/null
}

# Sets $target to the release that suits this machine.
detect_target() {
  system=$(uname -s) cpu=$(uname -m) libc=''
  case $system in
    Linux)
      [ "$(uname -o 2>/dev/null)" != Android ] || fail "There is no release for Android." "Use Linux, macOS or Windows."
      system=linux
      # A glibc system may have musl's loader too, so ask the system's own.
      case $(ldd --version 2>&1) in *musl*) libc=-musl ;; esac
      ;;
    Darwin)
      system=darwin
      # A shell under Rosetta reports x86_64 on Apple silicon.
      [ "$(PATH=$PATH:/usr/sbin sysctl -n sysctl.proc_translated 2>/dev/null)" != 1 ] || cpu=arm64
      ;;
    MINGW* | MSYS* | CYGWIN*) fail "install.sh does not download for Windows ($system)." "Run install.ps1 in PowerShell." ;;
    *) fail "There is no release for $system." "Use Linux, macOS or Windows." ;;
  esac
  case $cpu in
    x86_64 | amd64) target=$system-x64$libc ;;
    aarch64 | arm64) target=$system-arm64$libc ;;
    *) fail "There is no release for the $cpu processor." "Use an x64 or arm64 machine." ;;
  esac
}

is_loopback() {
  host=${1#http://}
  printf '%s' "${host%%/*}" | tr '\n' ' ' | grep -Eq '^(localhost|127(\.[0-9]{1,3}){3}|\[::1\])(:[0-9]+)?$'
}

# Takes a file of the release, then options for curl.
fetch() {
  file=$1
  shift
  case $release in http://*) set -- "$@" --noproxy '*' ;; esac
  curl "$@" --fail --show-error --globoff --location --proto-redir =https --connect-timeout 20 \
    --speed-limit 1 --speed-time 60 --output "$stage/$file" "$release/$file" ||
    fail "Could not download $file from the release." "Check the release URL and your network, then run this again."
}

# Prints the SHA-256 of stdin, or nothing when no tool can tell.
sha256() {
  { sha256sum || shasum -a 256 || openssl dgst -sha256; } 2>/dev/null | grep -Eo '[0-9a-f]{64}' || true
}

# Sets $binary to a checked copy of the release's executable.
download() {
  case $release in
    https://?*) ;;
    http://*) is_loopback "$release" ;;
    *) false ;;
  esac || fail "The release URL must use https (plain http is for loopback only)." "Correct UNBOUND_AGY_RELEASE_URL."
  for tool in curl gzip; do
    has "$tool" || fail "Downloading needs $tool, which is not on PATH." "Install it, then run this again."
  done
  detect_target
  asset=unbound-agy-$target.gz

  stage=$(mktemp -d "${TMPDIR:-/tmp}/unbound-agy.XXXXXX") ||
    fail "Could not make a temporary folder." "Set TMPDIR to a folder you can write to."
  fetch SHA256SUMS --silent
  expected=$(tr -d '\r' <"$stage/SHA256SUMS" | grep -E "^[0-9a-fA-F]{64} [ *]$asset\$" | cut -c1-64 | tr A-F a-f)
  [ -n "$expected" ] ||
    fail "The release's SHA256SUMS does not list $asset, so it can't be checked." "Use a release built for $target."

  echo "Downloading unbound-agy for $target..." >&2
  if [ -t 2 ]; then fetch "$asset" --progress-bar; else fetch "$asset" --silent; fi
  actual=$(sha256 <"$stage/$asset")
  [ -n "$actual" ] ||
    fail "The download can't be checked without sha256sum, shasum or openssl." "Install one, then run this again."
  [ "$actual" = "$expected" ] ||
    fail "The checksum of $asset is wrong: it is $actual, and SHA256SUMS says $expected." \
      "Run this again. If it happens twice, tell whoever publishes the release."

  binary=$stage/unbound-agy
  gzip -dc <"$stage/$asset" >"$binary" || fail "Could not unpack $asset." "Check that ${TMPDIR:-/tmp} has 250 MB free."
  chmod 755 "$binary"
  advice="If ${TMPDIR:-/tmp} is mounted noexec, set TMPDIR to another folder."
  [ -z "$libc" ] || advice="It needs libstdc++ and libgcc (apk add libstdc++ libgcc). $advice"
  "$binary" --version >/dev/null || fail "The $target executable does not run on this machine." "$advice"
}

# Sets $binary to a fresh build of the checkout that holds this script.
build() {
  checkout=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
  # A piped script's $0 is the shell's name: the working directory must not pass for a checkout.
  case $0 in
    *install.sh) [ -f "$checkout/compile/build.ts" ] ;;
    *) false ;;
  esac || fail "This install.sh is not in a checkout and names no release." \
    "Set UNBOUND_AGY_RELEASE_URL to the folder that holds the release."
  bun=$(sh "$checkout/compile/pinned-bun.sh")
  (cd "$checkout" && "$bun" install --frozen-lockfile --production --silent && "$bun" compile/build.ts) >&2 ||
    fail "The build failed." "Fix the error above, then run this again."
  binary=$checkout/dist/unbound-agy
}

# Sets $key from the terminal, unseen. For when stdin is taken by this script itself.
prompt_for_key() {
  terminal=$(stty -g 2>/dev/null </dev/tty) ||
    fail "--api-key-stdin has nothing to read: stdin carries this script, and there is no terminal." \
      "Export UNBOUND_API_KEY instead, or save install.sh and pipe the key to it." 2
  stty -echo </dev/tty
  printf 'Unbound API key: ' >/dev/tty
  read -r key </dev/tty || true
  stty "$terminal" </dev/tty
  echo >/dev/tty
  [ -n "$key" ] || fail "No key was entered." "Run this again." 2
}

# Links the executable into ~/.local/bin, unless something else has that name. `uninstall` removes the link.
link_executable() {
  installed=$HOME/.unbound/bin/unbound-agy folder=$HOME/.local/bin
  link=$folder/unbound-agy
  [ -e "$installed" ] || return 0
  [ -e "$link" ] || { mkdir -p "$folder" && ln -s "$installed" "$link"; } 2>/dev/null || true
  if [ "$(readlink "$link")" != "$installed" ]; then
    printf '! %s is taken or not writable, and was left alone. Run %s instead.\n' "$link" "$installed"
    return
  fi
  case :$PATH: in
    *:"$folder":* | *:"$folder"/:*) ;;
    *)
      printf '! %s is not on your PATH. The hooks work without it.\n' "$folder"
      # shellcheck disable=SC2016 # The line is for the reader's shell to expand.
      echo '  To run unbound-agy by name, add this to your shell profile: export PATH="$HOME/.local/bin:$PATH"'
      ;;
  esac
}

clean_up() {
  [ -z "$terminal" ] || stty "$terminal" </dev/tty
  [ -z "$stage" ] || rm -rf "$stage"
}

main() {
  # Unset first: a variable that came from the environment would be exported with its new value.
  unset key inherited_key
  key='' key_on_stdin='' mdm='' dry_run='' stage='' terminal=''
  trap clean_up EXIT
  trap 'exit 129' HUP
  trap 'exit 130' INT
  trap 'exit 143' TERM

  # Takes out --mdm and the key, which goes by stdin so that no child shows it in the process list.
  previous=''
  for word; do
    shift
    if [ "$previous" = --api-key ]; then
      case $word in '' | -?*) break ;; esac
      key=$word previous=''
      continue
    fi
    previous=$word
    case $word in
      -h | --help) usage && return ;;
      --mdm) mdm=yes ;;
      --api-key) ;;
      --api-key=) previous=--api-key && break ;;
      --api-key=*) key=${word#*=} ;;
      --api-key-stdin) key_on_stdin=yes ;;
      --dry-run) dry_run=yes && set -- "$@" "$word" ;;
      *) set -- "$@" "$word" ;;
    esac
  done
  [ "$previous" != --api-key ] || fail "--api-key needs a value." "See install.sh --help." 2
  [ -z "$key" ] || [ -z "$key_on_stdin" ] || fail "--api-key and --api-key-stdin were both given." "Keep one." 2
  case $key_on_stdin$- in yes*s*) prompt_for_key ;; esac

  # Neither curl nor a package manager has any use for the key.
  inherited_key=${UNBOUND_API_KEY-}
  unset UNBOUND_API_KEY
  release=${UNBOUND_AGY_RELEASE_URL:-$RELEASE_URL}
  release=${release%/}
  if [ -n "$release" ]; then download; else build; fi </dev/null
  [ -z "$inherited_key" ] || export UNBOUND_API_KEY="$inherited_key"

  set -- "$binary" ${mdm:+mdm} install "$@"
  if [ -n "$key" ]; then
    printf '%s\n' "$key" | "$@" --api-key-stdin
  else
    "$@" ${key_on_stdin:+--api-key-stdin}
  fi
  [ -n "$mdm$dry_run" ] || [ -z "${HOME-}" ] || link_executable
}

main "$@"
}
