#!/bin/sh
# The package's `unbound-agy`: compiles the native executable on first use, then becomes it.
# Package managers block install scripts, so it can't be built sooner. This is a shell script since Bun would load
# .env and bunfig.toml from the working directory.
set -eu

package=$(dirname -- "$(dirname -- "$(readlink -f -- "$0")")")
binary=$package/.cache/bin/unbound-agy

build() (
  unset UNBOUND_API_KEY
  bun=$(sh "$package/compile/pinned-bun.sh") && cd "$package" &&
    "$bun" compile/build.ts --outfile "$binary.$$" >/dev/null && mv -f "$binary.$$" "$binary"
)

if [ ! -x "$binary" ] || [ -n "$(find "$package/src" "$package/package.json" -type f -newer "$binary")" ]; then
  echo "Compiling unbound-agy for this machine..." >&2
  build </dev/null || {
    printf '✖ Could not compile unbound-agy.\n  Fix the error above, or run this once as the owner of %s.\n' "$package" >&2
    exit 1
  }
fi
exec "$binary" "$@"
