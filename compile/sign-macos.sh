#!/bin/sh
# On a Mac: signs the macOS executables in a release folder, and writes its SHA256SUMS again.
# MACOS_CERTIFICATE is a Developer ID Application .p12 in base64, and MACOS_CERTIFICATE_PASSWORD opens it.
# Without one the signature is ad hoc, which still mends the stale one that Bun leaves on x64.
set -eu

cd "${1:?Usage: sign-macos.sh <release folder>}"
work=$(mktemp -d)
keychain=$work/signing.keychain-db
trap '[ ! -e "$keychain" ] || security delete-keychain "$keychain"; rm -rf "$work"' EXIT

set -- --sign -
if [ -n "${MACOS_CERTIFICATE-}" ]; then
  password=$(uuidgen)
  security create-keychain -p "$password" "$keychain"
  security unlock-keychain -p "$password" "$keychain"
  security list-keychains -d user | xargs security list-keychains -d user -s "$keychain"
  printf '%s' "$MACOS_CERTIFICATE" | base64 --decode >"$work/certificate.p12"
  security import "$work/certificate.p12" -k "$keychain" -P "$MACOS_CERTIFICATE_PASSWORD" -T /usr/bin/codesign
  security set-key-partition-list -S apple-tool:,apple: -s -k "$password" "$keychain" >/dev/null
  # The hardened runtime would otherwise stop the JavaScript engine's compiler.
  for right in allow-jit allow-unsigned-executable-memory disable-executable-page-protection; do
    /usr/libexec/PlistBuddy -c "Add :com.apple.security.cs.$right bool true" "$work/entitlements.plist"
  done
  set -- --sign "Developer ID Application" --keychain "$keychain" --timestamp \
    --options runtime --entitlements "$work/entitlements.plist"
fi

for asset in unbound-agy-darwin-*.gz; do
  gzip -dc "$asset" >"$work/unbound-agy"
  codesign --force "$@" "$work/unbound-agy"
  codesign --verify --strict "$work/unbound-agy"
  gzip -9 <"$work/unbound-agy" >"$asset"
done
cut -c67- SHA256SUMS | xargs shasum -a 256 >"$work/SHA256SUMS"
mv "$work/SHA256SUMS" SHA256SUMS
