#!/usr/bin/env python3
"""Reports the lines of the runtime that the fuzz seeds and the corpus in build/fuzzing reach.

Exits 1 if they are under 90%.
"""

import json
import os
import sys

from altered import FUZZ_BUILD, ROOT, AlteredRuntime, run

FLAGS = ["-fprofile-instr-generate", "-fcoverage-mapping"]

runtime = AlteredRuntime(
    "coverage", "--preset=fuzz", f"-DCMAKE_CXX_FLAGS=-O1 -D_GLIBCXX_ASSERTIONS {' '.join(FLAGS)}"
)
fuzzer = runtime.fuzzer(*FLAGS)
os.environ["LLVM_PROFILE_FILE"] = str(runtime.build / "%p.profraw")
for target in run(FUZZ_BUILD / "tightwire-fuzzer").split():
    seeds, corpus = runtime.build / "seeds" / target, ROOT / "build/fuzzing/corpus" / target
    for folder in (seeds, corpus):
        folder.mkdir(parents=True, exist_ok=True)
    run(FUZZ_BUILD / "tightwire-fuzzer", f"--target={target}", f"--seeds={seeds}")
    run(fuzzer, f"--target={target}", "-runs=0", corpus, seeds)
profile = runtime.build / "all.profdata"
run("llvm-profdata-19", "merge", "-o", profile, *runtime.build.glob("*.profraw"))
print(run("llvm-cov-19", "report", fuzzer, f"-instr-profile={profile}"), end="")
summary = run("llvm-cov-19", "export", "-summary-only", fuzzer, f"-instr-profile={profile}")
sys.exit(json.loads(summary)["data"][0]["totals"]["lines"]["percent"] < 90)
