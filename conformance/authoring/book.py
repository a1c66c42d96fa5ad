"""Compiles plans, drives the reference adapter, and writes vector files."""

import importlib
import json
import struct
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from google.protobuf import descriptor_pb2, message_factory, text_format  # type: ignore

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build/release"
SCRATCH = tempfile.TemporaryDirectory()
FOLDER = Path(SCRATCH.name)

subprocess.run(
    ["protoc", f"-I{ROOT}/codec/plan", f"--python_out={FOLDER}", "plan.proto"], check=True
)
sys.path.append(str(FOLDER))
pb: Any = importlib.import_module("plan_pb2")


def sip(key: bytes, first: int, rest: bytes) -> int:
    mask = 2**64 - 1
    k0, k1 = struct.unpack("<QQ", key)
    v = [k0 ^ 0x736F6D6570736575, k1 ^ 0x646F72616E646F6D]
    v += [k0 ^ 0x6C7967656E657261, k1 ^ 0x7465646279746573]

    def rounds(count: int) -> None:
        for _ in range(count):
            for a, b, by, turn in ((0, 1, 13, 32), (2, 3, 16, 0), (0, 3, 21, 0), (2, 1, 17, 32)):
                v[a] = v[a] + v[b] & mask
                v[b] = (v[b] << by | v[b] >> 64 - by) & mask ^ v[a]
                v[a] = (v[a] << turn | v[a] >> 64 - turn) & mask

    data = struct.pack("<Q", first) + rest
    for (word,) in struct.iter_unpack(
        "<Q", data + bytes(7 - len(data) % 8) + bytes([len(data) % 256])
    ):
        v[3] ^= word
        rounds(2)
        v[0] ^= word
    v[2] ^= 0xFF
    rounds(4)
    return int(v[0] ^ v[1] ^ v[2] ^ v[3])


def sealed(body: Any, **changes: Any) -> bytes:
    """The file for a Plan message, or for its bytes."""
    data = body if isinstance(body, bytes) else body.SerializeToString()
    fields = {"magic": 0x4C505754, "version": 1, "body": data, "id": sip(bytes(16), 1, data) | 1}
    return bytes(pb.PlanFile(**(fields | changes)).SerializeToString())


def word(data: bytes) -> str:
    return data.hex() or "-"


def data_of(text: str) -> bytes:
    return bytes.fromhex(text.split(":")[-1].replace("-", ""))


class Game:
    """A schema whose message M goes both ways, unless the profile says otherwise."""

    def __init__(self, proto: str, rules: str = "", top: str = "", syntax: int = 3) -> None:
        (FOLDER / "game.proto").write_text(f'syntax = "proto{syntax}";\n{proto}')
        top = top or "to_client.message = 'M'\nto_server.message = 'M'"
        self.profile = f"schema = 'game.pb'\nserver_port = 7777\n{top}\n[fields.M]\n{rules}"
        command = ["protoc", "--include_imports", "-ogame.pb", "game.proto"]
        subprocess.run(command, cwd=FOLDER, check=True)
        self.descriptors = (FOLDER / "game.pb").read_bytes()
        files = descriptor_pb2.FileDescriptorSet.FromString(self.descriptors).file
        self.factory = message_factory.MessageFactory()
        for file in files:
            self.factory.pool.Add(file)
        self.compile()

    def compile(self, training: list[bytes] | None = None) -> None:
        (FOLDER / "game.pb").write_bytes(self.descriptors)
        (FOLDER / "game.toml").write_text(self.profile)
        capture = struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 1 << 18, 101)
        for tick, datagram in enumerate(training or []):
            size = len(datagram)
            capture += struct.pack("<IIII", tick // 30, tick % 30 * 33333, 28 + size, 28 + size)
            capture += struct.pack(">HHIHHQ", 0x4500, 28 + size, 0, 0x4011, 0, 1)
            capture += struct.pack(">HHHH", 7777, 9, 8 + size, 0) + datagram
        (FOLDER / "game.pcap").write_bytes(capture)
        command = [str(BUILD / "tightwire"), "compile", "game.toml", "-o", "game.plan"]
        command += ["--train", "game.pcap"] * bool(training)
        subprocess.run(command, cwd=FOLDER, check=True, stdout=subprocess.DEVNULL)
        self.file = (FOLDER / "game.plan").read_bytes()

    def plan(self) -> Any:
        return pb.Plan.FromString(pb.PlanFile.FromString(self.file).body)

    def encode(self, text: str) -> bytes:
        message = self.factory.GetPrototype(self.factory.pool.FindMessageTypeByName("M"))()
        text_format.Parse(text, message, descriptor_pool=self.factory.pool)
        return bytes(message.SerializePartialToString(deterministic=True))


class Book:
    """Vectors of the current `level`. An answer that is not given is the reference adapter's."""

    def __init__(self) -> None:
        self.level = ""
        self.plans: dict[str, str] = {}
        self.vectors: list[dict[str, Any]] = []
        self.adapter = subprocess.Popen(
            [BUILD / "tightwire-adapter"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def call(self, request: str) -> str:
        assert self.adapter.stdin and self.adapter.stdout
        print(request, file=self.adapter.stdin, flush=True)
        return self.adapter.stdout.readline().strip()

    def start(self, name: str, covers: str, catches: str, *plans: bytes) -> None:
        self.call("reset")
        head = {"name": f"{self.level}/{name}", "level": self.level, "covers": covers.split()}
        self.vectors.append(head | {"catches": catches, "steps": []})
        for plan in plans:
            assert self.load(plan) == "ok", name

    def load(self, plan: bytes) -> str:
        answer = self.call(f"plan {word(plan)}")
        name = self.plans.setdefault(word(plan), str(len(self.plans)))
        self.vectors[-1]["steps"].append([f"plan @{name}", answer])
        return answer

    def step(self, request: str, answer: str = "") -> list[str]:
        answer = answer or self.call(request)
        assert answer and answer != "unsupported", request
        self.vectors[-1]["steps"].append([request, answer])
        return answer.split()

    def write(self, path: Path, leave_out: set[str]) -> None:
        def entry(vector: dict[str, Any]) -> str:
            head = json.dumps({key: vector[key] for key in vector if key != "steps"})
            steps = ",\n  ".join(map(json.dumps, vector["steps"]))
            return f'{head[:-1]}, "steps": [\n  {steps}]}}'

        vectors = ",\n".join(entry(each) for each in self.vectors if each["name"] not in leave_out)
        used = {name: plan for plan, name in self.plans.items() if f'@{name}"' in vectors}
        plans = json.dumps(used, indent=0)
        path.write_text(f'{{"format_version": 1, "vectors": [\n{vectors}\n], "plans": {plans}}}\n')
        self.adapter.communicate()
