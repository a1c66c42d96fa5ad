#!/usr/bin/env bash
# command_line.sh BUILD checks what needs the real program and the demo's captures.
set -euo pipefail
trap 'echo "failed at line $LINENO" >&2' ERR
root=$(cd "$(dirname "$0")/../.." && pwd)
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cp "$1"/demo/{first,second}.pcap "$root"/tools/demo/arena.{proto,toml} "$folder"
cd "$folder"
PATH=$1:$PATH

# A capture on standard input gives the same plan, and analyze knows it again.
tightwire compile arena.toml --train first.pcap -o arena.plan >/dev/null
tightwire compile arena.toml --train - -o piped.plan <first.pcap >/dev/null
cmp arena.plan piped.plan
tightwire analyze --plan arena.plan - <first.pcap >seen.txt
tightwire analyze --plan arena.plan second.pcap >unseen.txt
[[ $(grep -l 'trained on this' seen.txt unseen.txt) == seen.txt ]]

# Recorded vectors pass.
mkdir recorded
tightwire conformance --record recorded/arena.json --plan arena.plan --capture second.pcap >/dev/null
tightwire conformance --vectors recorded >/dev/null

# Slips get a message that names them.
[[ $(tightwire compile first.pcap -o x.plan 2>&1) == *"a capture and not a profile"* ]]
[[ $(tightwire compile arena.proto -o x.plan 2>&1) == *"a schema and not a profile"* ]]
[[ $(tightwire inspect --plan arena.plan first.pcap 2>&1) == *"a capture and not a plan"* ]]
[[ $(tightwire analyse 2>&1) == *'did you mean "analyze"'* ]]
sed 's/to_client/to_x/; s/to_server/to_client/; s/to_x/to_server/' arena.toml >swapped.toml
[[ $(tightwire compile swapped.toml --train first.pcap -o x.plan 2>&1) == *"do not fit the profile"* ]]

# No command writes over one of its inputs.
sha256sum arena.* ./*.pcap >sums
for command in "compile arena.toml -o arena.proto" "compile arena.toml --train first.pcap -o ./first.pcap" \
  "init arena.proto --force -o arena.proto" "analyze --plan arena.plan first.pcap --html arena.plan" \
  "conformance --record first.pcap --plan arena.plan --capture first.pcap" \
  "conformance --known-failures arena.toml --junit arena.toml"; do
  # shellcheck disable=SC2086
  [[ $(tightwire $command 2>&1) == *"would overwrite this input"* ]]
done
sha256sum --quiet --check sums
