#!/usr/bin/env bash
# tutorial.sh BUILD runs the commands of docs/tutorial.md, in a network namespace of their own.
set -euo pipefail
unshare --map-root-user --net --pid --fork true || exit 77
root=$(cd "$(dirname "$0")/../.." && pwd)
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cp "$1"/demo/{first,second}.pcap "$root/tools/demo/arena.proto" "$folder"
cd "$folder"
{
  echo "ip link set lo up"
  awk '/^```/ { inside = $0 == "```sh"; next } inside' "$root/docs/tutorial.md"
} >commands
PATH=$1:$PATH:/usr/sbin XDG_STATE_HOME=$folder \
  unshare --map-root-user --net --pid --fork --kill-child bash -eux commands
grep -q '^position = ' arena.toml
