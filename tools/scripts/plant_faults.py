#!/usr/bin/env python3
"""Plants the faults of faults.toml one at a time, and exits 1 unless each is caught."""

import argparse
import subprocess
import sys
import tempfile
import tomllib

from altered import ROOT, AlteredRuntime

parser = argparse.ArgumentParser(prog="tools/dev faults", description=__doc__)
parser.add_argument("kind", choices=["vectors", "fuzzers"])
parser.add_argument("names", nargs="*", metavar="NAME", help="default: all")
options = parser.parse_args()
by_fuzzers = options.kind == "fuzzers"
if by_fuzzers:
    runtime = AlteredRuntime("faults", "--preset=fuzz")
else:
    runtime = AlteredRuntime("faults", "--preset=release", "-DCMAKE_BUILD_TYPE=None")


def is_caught(target: str, seconds: int = 120) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        if by_fuzzers:
            fuzzer = [str(runtime.fuzzer()), f"--target={target}"]
            subprocess.run([*fuzzer, f"--seeds={folder}"], capture_output=True)
            command = [*fuzzer, f"-max_total_time={seconds}", folder]
        else:
            command = [f"{ROOT}/build/release/tightwire", "conformance", "--"]
            command.append(str(runtime.adapter()))
        return subprocess.run(command, cwd=folder, capture_output=True).returncode != 0


table = tomllib.loads((ROOT / "tools/scripts/faults.toml").read_text())
targets = {name for faults in table.values() for fault in faults for name in fault[3:]}
if any(is_caught(each, seconds=5) for each in (targets if by_fuzzers else [""])):
    sys.exit(f"the {options.kind} fail with no fault planted")
outcomes = []
for file, faults in table.items():
    path = runtime.source / "codec" / file
    sound = path.read_text()
    for name, right, wrong, *target in faults:
        if (by_fuzzers and not target) or (options.names and name not in options.names):
            continue
        if right not in sound:
            sys.exit(f"{name}: codec/{file} does not hold {right!r}")
        path.write_text(sound.replace(right, wrong, 1))
        outcomes.append(is_caught("".join(target)))
        print(f"{'caught' if outcomes[-1] else 'MISSED'}  {name}", flush=True)
        path.write_text(sound)
print(f"faults: {sum(outcomes)} of {len(outcomes)} caught")
sys.exit(not all(outcomes) or not outcomes)
