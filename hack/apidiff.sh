#!/usr/bin/env bash
# Fails if a program that compiled against a release's public packages might not compile against this tree's.
set -euo pipefail
cd "$(dirname "$0")/.."

releases=(50307b266af1f13abacf4f8d6c9ff2b596823b97)
packages=(e2e workloads chaos results results/history results/baseline results/compare)
version=0.0.0-20261121134650-e1094eeca1b5

root=$PWD
apidiff() { "$root/hack/tool.sh" apidiff "$version" "$@"; }

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# A release never changes, so its names are kept. Their encoding depends on the tool and on Go.
cache=$root/bin/api/$version-$(go env GOVERSION)

export_names() {
  local release=$1 package=$2 names=$3
  local tree=$scratch/$release
  if [ ! -d "$tree" ]; then
    mkdir "$tree"
    git archive "$release" | tar -x -C "$tree"
  fi
  mkdir -p "$(dirname "$names")"
  (cd "$tree" && apidiff -w "$names.partial" "./$package")
  mv "$names.partial" "$names"
}

status=0
for release in "${releases[@]}"; do
  if ! git cat-file -e "$release^{commit}" 2>/dev/null; then
    echo "apidiff.sh: this clone lacks the released commit ${release:0:7}." >&2
    echo "If it is shallow, run 'git fetch --unshallow', or give actions/checkout 'fetch-depth: 0'." >&2
    exit 2
  fi
  for package in "${packages[@]}"; do
    names=$cache/$release/$package.export
    [ -f "$names" ] || export_names "$release" "$package" "$names"
    # apidiff exits 0 whatever it finds.
    changes=$(apidiff -incompatible "$names" "./$package")
    if [ -n "$changes" ]; then
      printf '%s\n' "$package is not compatible with the release ${release:0:7}:" "$changes" >&2
      status=1
    fi
  done
done
exit $status
