#!/usr/bin/env bash
# Downloads a release for the runner, checks its checksum and puts it on PATH.
# With no release to go by it installs nothing, and action.yml builds from source.
set -euo pipefail

fail() {
  echo "::error::$1" >&2
  exit 1
}

release='^v?([0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?)$'
folder="$RUNNER_TEMP/truce"
mkdir -p "$folder"
echo "$folder" >>"$GITHUB_PATH"

if [[ ! ${VERSION:-${ACTION_REF:-}} =~ $release ]]; then
  [[ -z ${VERSION:-} ]] || fail "version must be a release like v1.2.3"
  exit 0
fi
version=${BASH_REMATCH[1]}

case $RUNNER_ARCH in
  X64) arch=amd64 ;;
  ARM64) arch=arm64 ;;
  *) fail "truce has no release for $RUNNER_ARCH" ;;
esac
case $RUNNER_OS in
  Linux) archive=truce_${version}_linux_$arch.tar.gz ;;
  macOS) archive=truce_${version}_darwin_$arch.tar.gz ;;
  Windows) archive=truce_${version}_windows_$arch.zip ;;
  *) fail "truce has no release for $RUNNER_OS" ;;
esac

cd "$folder"
for file in "$archive" checksums.txt; do
  url=$DOWNLOAD_URL/v$version/$file
  curl --fail --silent --show-error --location --retry 3 --output "$file" "$url" || fail "cannot download $url"
done

sha256=(sha256sum)
command -v sha256sum >/dev/null || sha256=(shasum -a 256)
want=$(awk -v name="$archive" '$2 == name { print $1 }' checksums.txt)
got=$("${sha256[@]}" <"$archive" | cut -d ' ' -f 1)
[[ $got == "$want" ]] || fail "$archive does not match checksums.txt"

case $archive in
  *.zip) unzip -q -o "$archive" truce.exe ;;
  *) tar -xzf "$archive" truce ;;
esac
echo installed=true >>"$GITHUB_OUTPUT"
