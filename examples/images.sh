#!/usr/bin/env bash
# Builds the examples' images into the local Docker daemon: the shop and the orders with Go, and the others from Debian's packages.
# With mmdebstrap it needs no registry.
# Usage: images.sh [nginx|httpd|python|shop|orders]...
set -euo pipefail

build_with_go() {
  local root
  root=$(mktemp -d)
  chmod 755 "$root"
  CGO_ENABLED=0 GOOS=linux go -C "$(dirname "$0")/$1/server" build -trimpath -buildvcs=false -o "$root/server"
  tar -C "$root" -c . | docker import --change 'ENTRYPOINT ["/server"]' --change "USER 65534" - "$2" >/dev/null
  rm -r "$root"
}

[ $# -gt 0 ] || set -- nginx httpd python shop orders
for name; do
  # The stop signals are those of the servers' published images.
  case $name in
  nginx) packages=nginx signal=SIGQUIT ;;
  httpd) packages=apache2-bin signal=SIGWINCH ;;
  python) packages=python3,tini signal=SIGTERM ;;
  shop | orders) packages= ;;
  *) echo "usage: images.sh [nginx|httpd|python|shop|orders]..." >&2 && exit 2 ;;
  esac
  image=kindsoak.local/example-$name:1
  if docker image inspect "$image" >/dev/null 2>&1; then
    :
  elif [ -z "$packages" ]; then
    build_with_go "$name" "$image"
  elif ! command -v mmdebstrap >/dev/null; then
    printf '%s\n' "FROM debian:trixie-slim" "RUN apt-get update && apt-get install -y --no-install-recommends ${packages//,/ }" \
      "STOPSIGNAL $signal" "USER 65534" | docker build --quiet --tag "$image" - >/dev/null
  else
    rootfs=$(mktemp)
    trap 'rm -f "$rootfs"' EXIT
    mmdebstrap --quiet --variant=extract --format=tar --include="base-files,dash,coreutils,$packages" \
      --keyring=/usr/share/keyrings/debian-archive-keyring.gpg trixie "$rootfs"
    docker import --change "STOPSIGNAL $signal" --change "ENV PATH=/usr/sbin:/usr/bin" --change "USER 65534" "$rootfs" "$image" >/dev/null
    rm "$rootfs"
  fi
  echo "$image"
done
