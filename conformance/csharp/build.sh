#!/usr/bin/env bash
# Builds Tightwire.dll, adapter.exe, relay.exe and bench.exe into OUTDIR.
# Needs Debian's mono-mcs and libmono-system-core4.0-cil.
set -euo pipefail

if [[ $# -ne 1 ]]; then
    echo "Usage: $0 OUTDIR" >&2
    exit 2
fi
out=$1
here=$(dirname "${BASH_SOURCE[0]}")
flags=(-optimize+ -warn:4 -warnaserror -langversion:7)

mkdir -p "$out"
mcs "${flags[@]}" -target:library -out:"$out/Tightwire.dll" "$here"/package/Runtime/*/*.cs
for program in Adapter Relay Bench; do
    mcs "${flags[@]}" -reference:"$out/Tightwire.dll" -out:"$out/${program,,}.exe" \
        "$here/programs/${program}Program.cs"
done
