#!/bin/sh
# Prints the path of the Bun that package.json pins: the one on PATH if it is that version, else a copy of the npm
# package `bun` in .cache/, which is fetched the first time.
set -eu

root=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)
version=$(sed -n 's/.*"packageManager": *"bun@\([^"]*\)".*/\1/p' "$root/package.json")
cache=$root/.cache/bun-$version

fail() {
  printf '✖ %s\n  %s\n' "$1" "$2" >&2
  exit 1
}

# Prints the first of its arguments that runs here and is the pinned version.
first_pinned() {
  for candidate; do
    if [ "$("$candidate" --version 2>/dev/null)" = "$version" ]; then
      printf '%s\n' "$candidate"
      return
    fi
  done
  return 1
}

# The package's install script may be blocked, so the executable is taken from its dependency for this system.
fetched_into() {
  first_pinned "$1"/node_modules/@oven/bun-*/bin/bun*
}

if first_pinned "$(command -v bun)" || fetched_into "$cache"; then exit; fi

if command -v npm >/dev/null; then
  set -- npm install --include=optional --no-audit --no-fund --loglevel=error
elif command -v bun >/dev/null; then
  set -- bun add
else
  fail "Building needs Bun, or Node with npm, and neither is on PATH." "Install one of them, then run this again."
fi

echo "Fetching Bun $version with $1..." >&2
mkdir -p "$root/.cache"
stage=$(mktemp -d "$cache.XXXXXX")
trap 'rm -rf "$stage"' EXIT
trap 'exit 1' HUP INT TERM
echo '{}' >"$stage/package.json"
if ! (cd "$stage" && "$@" --ignore-scripts "bun@$version") >&2 </dev/null || ! fetched_into "$stage" >/dev/null; then
  fail "$1 could not fetch a Bun $version that runs here." "Put Bun $version on PATH, then run this again."
fi

# Another run may have finished first.
fetched_into "$cache" || { rm -rf "$cache" && mv "$stage" "$cache" && fetched_into "$cache"; }
