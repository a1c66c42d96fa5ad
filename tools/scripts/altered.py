"""Builds the runtime from a copy of the sources, which may then be altered, in build/NAME."""

import shlex
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FUZZ_BUILD = ROOT / "build/fuzz"


def run(*command: object, cwd: Path = ROOT) -> str:
    result = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    if result.returncode != 0:
        raise SystemExit(f"{command[0]} failed:\n{result.stdout}{result.stderr}")
    return result.stdout


class AlteredRuntime:
    def __init__(self, name: str, *options: str) -> None:
        self.source, self.build = ROOT / "build" / name / "source", ROOT / "build" / name / "build"
        shutil.rmtree(self.source.parent, ignore_errors=True)
        for folder in ("cmake", "codec", "conformance", "proxy"):
            shutil.copytree(ROOT / folder, self.source / folder)
        for file in ("CMakeLists.txt", "CMakePresets.json"):
            shutil.copy(ROOT / file, self.source)
        off = [f"-DTIGHTWIRE_{option}=OFF" for option in ("PROGRAM", "UNITY", "WERROR")]
        run("cmake", "-B", self.build, *off, *options, cwd=self.source)

    def adapter(self) -> Path:
        run("ninja", "-C", self.build, "tightwire-adapter")
        return self.build / "tightwire-adapter"

    def fuzzer(self, *flags: str, altered: str = "") -> Path:
        """Links the fuzzer of build/fuzz again, with this runtime in place of its own.

        `altered` may name a file outside the runtime, whose copy then takes its place too.
        """
        run("ninja", "-C", self.build, "tightwire_runtime")
        archive, program = "codec/libtightwire_runtime.a", self.build / "tightwire-fuzzer"
        commands = run("ninja", "-t", "commands", "tightwire-fuzzer", cwd=FUZZ_BUILD).splitlines()
        if altered:
            words = shlex.split(next(each for each in commands if each.endswith(altered)))
            flags += (str(self.build / "altered.o"),)
            run(*words[: words.index("-MD")], "-w", "-c", self.source / altered, "-o", flags[-1])
        link = commands[-1].replace(archive, f"'{self.build / archive}'")
        link = link.replace("-o tightwire-fuzzer", shlex.join([*flags, "-o", str(program)]))
        run("sh", "-c", link, cwd=FUZZ_BUILD)
        return program
