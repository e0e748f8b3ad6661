#!/usr/bin/env bash
# Packs built binaries into the archive that `pulumi plugin install` looks for, and prints its path.
# Usage, from the root of the checkout: .github/package.sh BINARIES OS-ARCH OUT
set -euo pipefail
binaries=$1 platform=$2 out=$3

version=$(cargo pkgid | sed 's/.*[#@]//')
suffix=
if [[ $platform == windows-* ]]; then suffix=.exe; fi

contents=$(mktemp -d)
trap 'rm -rf "$contents"' EXIT
cp "$binaries/pulumi-resource-tfbridge$suffix" "$binaries/tfbridge$suffix" LICENSE README.md "$contents"

mkdir -p "$out"
archive=$out/pulumi-resource-tfbridge-v$version-$platform.tar.gz
# COPYFILE_DISABLE keeps macOS from adding ._ files.
(cd "$contents" && COPYFILE_DISABLE=1 tar -czf - -- *) >"$archive"
echo "$archive"
