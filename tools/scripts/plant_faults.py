#!/usr/bin/env python3
"""Plants the faults of faults.toml one at a time, and exits 1 unless each is caught."""

import argparse
import subprocess
import sys
import tempfile
import time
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


def seconds_to_catch(target: str, file: str = "", seconds: int = 120) -> float | None:
    with tempfile.TemporaryDirectory() as folder:
        if by_fuzzers:
            outside = file if file.startswith(("codec/compile/", "proxy/")) else ""
            fuzzer = [str(runtime.fuzzer(altered=outside)), f"--target={target}"]
            subprocess.run([*fuzzer, f"--seeds={folder}"], capture_output=True)
            command = [*fuzzer, f"-max_total_time={seconds}", folder]
        else:
            command = [f"{ROOT}/build/release/tightwire", "conformance", "--"]
            command.append(str(runtime.adapter()))
        start = time.monotonic()
        failed = subprocess.run(command, cwd=folder, capture_output=True).returncode != 0
        return time.monotonic() - start if failed else None


tables = tomllib.loads((ROOT / "tools/scripts/faults.toml").read_text())
chosen = [
    (file, name, right, wrong, "".join(target) if by_fuzzers else "")
    for kind in (["wire", "other"] if by_fuzzers else ["wire"])
    for file, faults in tables[kind].items()
    for name, right, wrong, *target in faults
    if (target or not by_fuzzers) and name in (options.names or [name])
]
if any(seconds_to_catch(target, seconds=5) for target in {fault[-1] for fault in chosen}):
    sys.exit(f"the {options.kind} fail with no fault planted")
outcomes = []
for file, name, right, wrong, target in chosen:
    path = runtime.source / file
    sound = path.read_text()
    if right not in sound:
        sys.exit(f"{name}: {file} does not hold {right!r}")
    path.write_text(sound.replace(right, wrong, 1))
    taken = seconds_to_catch(target, file)
    outcomes.append(taken is not None)
    print(f"MISSED  {name}" if taken is None else f"caught  {name}, in {taken:.0f} s", flush=True)
    path.write_text(sound)
print(f"faults: {sum(outcomes)} of {len(outcomes)} caught")
sys.exit(not all(outcomes) or not outcomes)
