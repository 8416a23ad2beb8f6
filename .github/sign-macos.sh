#!/bin/sh
# Signs the macOS executables in a release folder, and writes its SHA256SUMS again.
# MACOS_CERTIFICATE is a Developer ID Application .p12 in base64, and MACOS_CERTIFICATE_PASSWORD opens it.
set -eu

cd "$1"
work=$(mktemp -d)
keychain=$work/signing.keychain-db
trap 'security delete-keychain "$keychain"; rm -rf "$work"' EXIT

password=$(uuidgen)
security create-keychain -p "$password" "$keychain"
security unlock-keychain -p "$password" "$keychain"
security list-keychains -d user -s "$keychain"
printf '%s' "$MACOS_CERTIFICATE" | base64 --decode >"$work/certificate.p12"
security import "$work/certificate.p12" -k "$keychain" -P "$MACOS_CERTIFICATE_PASSWORD" -T /usr/bin/codesign
security set-key-partition-list -S apple-tool:,apple: -s -k "$password" "$keychain" >/dev/null

# The hardened runtime would otherwise stop the JavaScript engine's compiler.
for right in allow-jit allow-unsigned-executable-memory disable-executable-page-protection; do
  /usr/libexec/PlistBuddy -c "Add :com.apple.security.cs.$right bool true" "$work/entitlements.plist"
done

for asset in unbound-agy-darwin-*.gz; do
  gzip -dc "$asset" >"$work/unbound-agy"
  codesign --force --timestamp --options runtime --entitlements "$work/entitlements.plist" \
    --keychain "$keychain" --sign "Developer ID Application" "$work/unbound-agy"
  codesign --verify --strict "$work/unbound-agy"
  gzip -9 <"$work/unbound-agy" >"$asset"
done
shasum -a 256 unbound-agy-*.gz install.sh install.ps1 >SHA256SUMS
