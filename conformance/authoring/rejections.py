"""Plans and packets that must be rejected."""

import math
from typing import Any, Callable

from book import Book, Game, data_of, sealed, word
from datagrams import FILLER_BYTES, filled_game
from sessions import Session


def put(path: str, value: Any) -> Callable[[Any], None]:
    """A change to a plan, at a path such as "nodes.1.clock"."""

    def change(plan: Any) -> None:
        *steps, last = path.split(".")
        for step in steps:
            plan = plan[int(step)] if step.isdigit() else getattr(plan, step)
        if last.isdigit():
            plan[int(last)] = value
        else:
            setattr(plan, last, value)

    return change


BROKEN_PLANS = {
    "frequencies": ("PLAN-3", put("tables.1.frequencies.0", 300)),
    "context_map": ("PLAN-3", put("context_maps.0", b"\xff" * 139)),
    "later_gate": ("PLAN-4", put("nodes.1.lanes.0.predictor.sibling", 1)),
    "absent_spelled_out": ("PLAN-4", put("nodes.1.lanes.1.context.near", 2**32 - 1)),
    "nan_weight": ("PLAN-4", put("nodes.1.lanes.0.predictor.sibling_rate", math.nan)),
    "column": ("PLAN-4", put("nodes.1.fields.0.column", 99)),
    "tag_order": ("PLAN-4", put("nodes.1.fields.1.tag", 8)),
    "key_twice": ("PLAN-4", lambda plan: plan.nodes[1].stream_lanes.extend([0, 0])),
    "step": ("PLAN-5", put("nodes.1.codecs.0.step", 0)),
    "codec_shape": ("PLAN-5", put("nodes.1.codecs.0.code_cells", 2)),
    "root": ("PLAN-6", put("to_client.root", 9)),
    "exception_node": ("PLAN-6", put("exception_node", 1)),
    "unknown_kind": ("PLAN-2", put("nodes.1.kind", 9)),
}


def write_plans(book: Book, game: Game) -> None:
    book.start("file", "PLAN-1 PLAN-2", "a damaged or foreign file that loads")
    files = [sealed(game.plan(), **{key: 2}) for key in ("magic", "version", "id")]
    for file in [*files, b"", game.file[:40], sealed(b"\x0a\x05")]:
        assert book.load(file) == "rejected"
    for name, (covers, change) in BROKEN_PLANS.items():
        book.start(f"plan_{name}", covers, "a plan that is unsafe to run")
        plan = game.plan()
        change(plan)
        assert book.load(sealed(plan)) == "rejected", name

    rules = "b = { type_from = 't', types = { 1 = 'M' } }"
    plan = Game("message M { uint32 t = 1; bytes b = 2; }", rules).plan()
    cases = next(node for node in plan.nodes if node.name == "M").fields[1].cases
    book.start("plan_cases", "PLAN-4", "a plan that is slow to run")
    for answer in ("ok", "rejected"):
        cases.add(number=1 + len(cases), child=cases[0].child)
        assert book.load(sealed(plan)) == answer


def write_bodies(book: Book, game: Game) -> None:
    book.start("pieces", "PIECE-REJECT", "a piece that is read past its end", game.file)
    for body in ("7f", "1f05aa", "1f8000", "3f", "0001", "1f01aa" + "4f", "1f00" * 257):
        assert book.step(f"unpack 0 to_client {body}")[0] == "rejected", body
    assert book.step("unpack 0 to_server 2f07aa")[0] == "rejected"

    book.start(
        "damaged_frames", "CODE-STREAM CODE-FRAME", "a frame that is taken on trust", game.file
    )
    datagram = game.encode("x: nan s: 'abc'" + " all { x: 1 fill: 1 more: 1 }" * 3) + FILLER_BYTES
    valid = data_of(book.step(f"pack 0 to_client {word(datagram)}")[1])
    for bit in range(8 * len(valid)):
        damaged = (int.from_bytes(valid, "little") ^ 1 << bit).to_bytes(len(valid), "little")
        book.step(f"unpack 0 to_client {word(damaged)}")
    for size in range(1, len(valid) - 1):
        assert book.step(f"unpack 0 to_client {word(valid[:size])}")[0] == "rejected"

    without_codecs = game.plan()
    del without_codecs.nodes[1].codecs[:]
    book.start("stray_escape", "WRITE-REJECT", "an escape of no codec", sealed(without_codecs))
    assert book.step(f"unpack 0 to_client {word(valid)}")[0] == "rejected"

    top = "to_client.framing = [{ repeat = 'r' }]\n"
    top += "layouts.r = [{ field = 'a', type = 'u8' }, { pad_to = %d }]"
    small, large = (Game("message M {}", top=top % size).file for size in (50, 33000))
    book.start("too_long", "WRITE-REJECT", "a small packet that writes without end", small, large)
    body = book.step(f"pack 0 to_client {word(bytes(100))}")[1]
    assert book.step(f"unpack 1 to_client {body}")[0] == "rejected"


def write_packets(book: Book, game: Game) -> None:
    book.start("checks", "PACKET-CHECK", "a check that is skipped or covers too little", game.file)
    session = Session(book).open()
    session.call("send", "server", b"\x0fhello")
    ((_, packet),) = session.take()
    for at in range(len(packet)):
        assert not session.call(
            "receive", "client", packet[:at] + bytes([packet[at] ^ 1]) + packet[at + 1 :]
        )
    assert not session.call("receive", "server", packet)
    wide = session.forged(3, b"\xf0\x03\x0fwide", 8)
    assert not session.call("receive", "client", wide[:-1] + bytes([wide[-1] ^ 1]))
    assert session.call("receive", "client", wide) and session.call("receive", "client", packet)

    book.start(
        "forged", "PACKET-HEADER PACKET-SPLIT ACK-TAKE", "trust in a peer's numbers", game.file
    )
    session = Session(book).open()
    fronts = ["ec02 0faa", "03 4f0202aa", "04 4f0902aa", "05 4f0001", "8370", "07 0001"]
    for number, front in enumerate(fronts, 2):
        assert not session.call("receive", "client", session.forged(number, bytes.fromhex(front)))
    session.call("send", "client", b"on")
    assert session.call(
        "receive", "client", session.forged(70000, bytes.fromhex("eb00011170 0faa"))
    )
    session.call("send", "client", b"on")

    book.start(
        "openings",
        "SERVER-OPEN SERVER-RESET CLIENT-RESET",
        "an opening that proves nothing",
        game.file,
    )
    session = Session(book)
    session.call("send", "client", b"once")
    session.deliver(session.take())
    session.deliver(session.take())
    ((_, opening),) = session.take()
    for junk in (
        b"",
        b"abc",
        b"abcd",
        b"\xf5abcd",
        b"\xf2" + bytes(74),
        opening[:30] + b"?" + opening[31:],
    ):
        assert not session.call("receive", "server", junk)
    session.call("receive", "client", b"\xf5" + bytes(8))
    session.now = 10000000
    assert not session.call("receive", "server", opening)
    session.now = 9999999
    assert session.call("receive", "server", opening) and not session.call(
        "receive", "server", opening
    )


def write(book: Book) -> None:
    game = filled_game("float x = 1; string s = 2; repeated M all = 3;", "x.step = 1")
    write_plans(book, game)
    write_bodies(book, game)
    write_packets(book, game)
