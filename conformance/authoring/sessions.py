"""Sessions between the two ends, with loss, reordering, wraparound and restarts."""

import math
import random
import struct

from book import Book, Game, data_of, sip, word

OTHER = {"client": "server", "server": "client"}

WORLD = """
message V { float x = 1; float y = 2; }
message E { uint32 id = 1; V at = 2; V speed = 3; float copy = 4; float yaw = 5; float stick = 6;
  optional uint32 flag = 7; string name = 8; fixed64 owner = 9; repeated uint32 items = 10; }
message Chat { uint32 channel = 1; string text = 2; }
message M { float time = 1; repeated E all = 2; uint32 still = 3; oneof o { Chat chat = 4; } }
"""
WORLD_RULES = """all.key = 'id'
[fields.E]
at.step = 0.01
speed.step = 0.01
yaw = { codec = 'angle', unit = 'degrees', step = 0.5 }
[fields.Chat]
channel.stream = true
"""


class Session:
    """Packets wait in `flying` until a test delivers or drops them."""

    def __init__(self, book: Book, client_plans: str = "0", sizes: str = "1200 1452") -> None:
        self.book, self.sizes, self.now, self.starts = book, sizes, 0, 0
        self.flying: list[tuple[str, bytes]] = []
        self.secret = b""
        self.restart("client", client_plans)
        self.restart("server")

    def restart(self, end: str, plans: str = "0") -> None:
        self.starts += 1
        seed = random.Random(self.starts).randbytes(32 if end == "client" else 16)
        self.book.step(f"{end} {seed.hex()} {self.sizes} {plans}".strip())

    def call(self, verb: str, end: str, *arguments: bytes) -> list[bytes]:
        """Returns the datagrams that it delivers."""
        results = self.book.step(" ".join([verb, end, str(self.now), *map(word, arguments)]))[1:]
        for packet in (data_of(each) for each in results if each.startswith("p:")):
            self.flying.append((OTHER[end], packet))
            self.secret = packet[25:41] if packet[0] == 0xF3 else self.secret
        return [data_of(each) for each in results if each.startswith("d:")]

    def take(self) -> list[tuple[str, bytes]]:
        taken, self.flying = self.flying, []
        return taken

    def deliver(self, packets: list[tuple[str, bytes]]) -> list[bytes]:
        return [got for end, packet in packets for got in self.call("receive", end, packet)]

    def wait(self, microseconds: int) -> None:
        self.now += microseconds
        for end in OTHER:
            self.call("poll", end)

    def settle(self) -> None:
        while self.flying:
            self.deliver(self.take())
            self.wait(1000)

    def open(self) -> "Session":
        self.call("send", "client", b"")
        self.settle()
        return self

    def play(self, datagrams: list[bytes], loss: float = 0, jitter: int = 0) -> None:
        """Sends them down at 30 Hz, each with an answer, and two ticks' delay or more each way."""
        dice = random.Random(len(datagrams))
        due: dict[int, list[tuple[str, bytes]]] = {}
        for tick in range(len(datagrams) + 3 + jitter):
            self.now += 33333
            self.deliver(due.pop(tick, []))
            if tick < len(datagrams):
                self.call("send", "server", datagrams[tick])
                self.call("send", "client", b"")
            for packet in self.take():
                if dice.random() >= loss:
                    due.setdefault(tick + 2 + dice.randint(0, jitter), []).append(packet)

    def forged(self, number: int, front: bytes, size: int = 3) -> bytes:
        """A packet toward the client whose check holds."""
        return front + struct.pack("<Q", sip(self.secret, 2 * number + 1, front))[:size]


def world(game: Game, seed: int, count: int) -> list[bytes]:
    dice, time, datagrams = random.Random(seed), 10.0, []
    for tick in range(count):
        time += dice.choice([0.02, 0.03, 0.05])
        ids = list(range(1, 4 + tick // 20 % 2 * 7 * (seed % 2)))
        if tick % 7 == 3:
            dice.shuffle(ids)
        text = f"time: {time} still: {1 + tick // 70}"
        for n in ids[tick % 23 == 5 :]:
            x, who = 40 * math.sin(time / n), dice.randrange(4) if tick % 9 == 0 else n
            text += (
                f" all {{ id: {n} at {{ x: {x} y: {'nan' if tick % 31 == 30 else n} }}"
                f" speed {{ x: {40 / n * math.cos(time / n)} }} copy: {round(x, 2)}"
                f" yaw: {(tick * 9 + n * 100) % 360} stick: {dice.choice([0, 0.7071, -0.7071])}"
                f" name: 'player number {who}' owner: {random.Random(who).getrandbits(64)}"
                f" items: {[n] * (tick // 15 % 3)} {'flag: 5' * (tick // 11 % 2)} }}"
            )
        datagrams.append(game.encode(text) + b"\x78\x05" * (tick % 40 > 34))
    return datagrams


def write_coding(book: Book) -> None:
    game = Game(WORLD, WORLD_RULES)
    book.start(
        "untrained",
        "CODE-FRAME CODE-PACE CODE-PREDICT CODE-CONTEXT CODE-STATE CODE-CALM CODE-SETTLED"
        " CODE-UNWRAP PAIR-POSITION PAIR-KEY MEMORY-ADVICE MEMORY-WORD TEXT-CHOICE",
        "any slip in prediction, pairing or the memory",
        game.file,
    )
    Session(book).open().play(world(game, 1, 110))

    book.start(
        "streams", "BASE-STREAM BASE-CHOICE PIECE-NAME ACK-SEND", "a stale baseline", game.file
    )
    chats = [
        f"chat {{ channel: {n % 5 if n % 60 else 9} text: 'hello there {n // 3}' }}"
        for n in range(130)
    ]
    session = Session(book).open()
    session.play([game.encode(chat) for chat in chats], loss=0.1, jitter=3)
    for first in range(0, 30, 6):
        for chat in chats[first : first + 6]:
            session.call("send", "server", game.encode(chat))
        session.deliver(session.take())
        session.wait(100000)

    book.start(
        "shared_packets", "PIECE-PACK PIECE-NAME", "a piece coded for the wrong packet", game.file
    )
    session = Session(book, sizes="512 600").open()
    for first in (0, 30):
        session.call(
            "send", "server", *world(game, 2, 60)[first : first + 30], b"\x0f", b"\x08", b""
        )
        session.settle()
        session.wait(100000)
        session.settle()

    game.compile(world(game, 4, 900))
    book.start(
        "trained",
        "CODE-CLOCK CODE-PREDICT CODE-CELL",
        "a fused multiply-add; a wrong pace",
        game.file,
    )
    Session(book).open().play(world(game, 3, 90), loss=0.15, jitter=2)


def write_link(book: Book) -> None:
    proto = "message M { sint64 n = 1; string s = 2; float x = 3; uint32 source = 4; }"
    game = Game(proto, "x.step = 0.01")

    def numbered(first: int, count: int) -> list[bytes]:
        return [game.encode(f"n: {n} s: 'the same'") for n in range(first, first + count)]

    def start(name: str, covers: str, catches: str) -> Session:
        book.start(name, covers, catches, game.file)
        return Session(book)

    session = start(
        "opening",
        "LINK-HANDSHAKE SERVER-HELLO SERVER-OPEN SERVER-DATA CLIENT-HELLO"
        " CLIENT-WELCOME CLIENT-POLL",
        "a handshake that does not survive loss",
    )
    session.call("send", "client", *numbered(1, 3))
    for pause in (199999, 1, 400000, 800000, 1000000):
        session.wait(pause)
    session.deliver(session.take()[-2:])
    session.deliver(session.take())
    session.take()
    for pause in (200000, 4800000):
        session.wait(pause)
    session.settle()
    session.wait(1000000)
    session.settle()

    session = start("at_rest", "CODE-CALM CODE-CELL", "jitter, drift, or overflow between extremes")
    texts = ["x: 10.003 s: 'at rest'"] * 100 + [
        f"x: {n * 0.01 + 9999} s: 'steps'" for n in range(40)
    ]
    texts += [f"n: {n} s: 'the extremes'" for n in (2**63 - 1, -(2**63))] * 4
    session.open().play([game.encode(text) for text in texts])

    session = start(
        "wraparound", "PACKET-HEADER PACKET-NUMBER ACK-TAKE", "a number expanded wrongly"
    )
    session.open().play(numbered(1, 200), loss=0.2, jitter=4)
    for count in (70, 3, 140, 3):
        for datagram in numbered(0, count):
            session.call("send", "server", datagram)
        session.deliver(session.take()[-2:])
        session.call("send", "client", b"")
        session.deliver(session.take())

    session = start("late_and_twice", "PACKET-WINDOW BASE-RETIRE", "a baseline dropped too soon")
    session.open().play(numbered(1, 8))
    for datagram in numbered(9, 2):
        session.call("send", "server", datagram)
    held = session.take()
    session.play(numbered(11, 64))
    assert len(session.deliver(held * 2)) == 1

    session = start("one_way", "ACK-STATE ACK-SEND", "an acknowledgement that comes late or never")
    session.open()
    for datagram in numbered(1, 20) + [b"\x0f"] * 50:
        session.call("send", "server", datagram)
        session.deliver(session.take())
        session.wait(5000)

    session = start("fragments", "PACKET-SPLIT", "a size limit that is off by one").open()
    for size in (1447, 1448, 3000):
        session.call("send", "server", b"\x0f" + random.Random(size).randbytes(size - 1))
        assert session.deliver(session.take()[::-1])
    session.call("send", "server", game.encode(f"s: '{'x' * 1500}'"))
    session.deliver(session.take())
    session.play(numbered(1, 6))

    session = start("restarts", "SERVER-RESET CLIENT-RESET LINK-OVERLAP", "a link that stays lost")
    session.open().play(numbered(1, 4))
    session.call("send", "server", *numbered(5, 1))
    stale = session.take()
    session.restart("server")
    session.open()
    assert session.deliver(stale)
    session.play(numbered(6, 100))
    session.restart("client")
    session.open().play(numbered(1, 4))

    session = start("guessing", "PACKET-WIDE", "checks that stay narrow under attack").open()
    for guess in range(128):
        session.call("receive", "client", bytes([5, 0x0F, guess, 0, 0]))
    session.wait(0)
    session.settle()
    session.play(numbered(1, 4))

    session = start("lost_demand", "PACKET-WIDE", "a link that one lost packet wedges").open()
    for guess in range(1024):
        session.call("receive", "server", bytes([5, 0, 0, 0]))
    session.wait(0)
    session.take()
    for delivered in (0, 1):
        session.call("send", "client", *numbered(1, 1))
        assert len(session.deliver(session.take())) == delivered
        for pause in (999999, 1):
            session.wait(pause)
        session.settle()

    session = start("stall", "CLIENT-STALL CLIENT-POLL", "a client that never gives up").open()
    for count in (63, 64):
        for datagram in numbered(1, count):
            session.call("send", "client", datagram)
        for pause in (1999999, 1):
            session.take()
            session.wait(pause)
        assert any(packet[0] == 0xF2 for _, packet in session.flying) == (count == 64)
        session.call("send", "server", b"")
        session.settle()

    for name, polls in (("lapse_by_welcome", False), ("lapse_by_poll", True)):
        session = start(name, "CLIENT-LAPSE", "a queue that is sent under an expired cookie")
        session.call("send", "client", *numbered(1, 1))
        session.deliver(session.take())
        session.now += 8200000
        if polls:
            session.wait(0)
        assert [got for _ in range(4) for got in session.deliver(session.take())] == numbered(1, 1)

    book.start("fetching", "FETCH-ASK FETCH-SERVE", "a gap while the plan changes", game.file)
    session = Session(book, client_plans="")
    session.call("send", "client", b"raw")
    for step in range(12):
        session.deliver([packet for n, packet in enumerate(session.take()) if n != 3])
        session.wait(150000)
        session.call("send", "server", *numbered(step, 1))

    fields = range(1, 25)
    floats = "message M { " + " ".join(f"float f{n} = {n};" for n in fields) + " }"
    game = Game(floats, "\n".join(f"f{n}.step = 0.02" for n in fields))
    session = start("rounds_to_nothing", "PIECE-PACK", "a piece that costs its neighbours").open()
    texts = ["f1: 0.001", " ".join(f"f{n}: 2" for n in fields), "f1: 0.001", "f2: 5"]
    session.call("send", "server", *map(game.encode, texts))
    assert len(session.deliver(session.take())) == 4

    top = "to_client = { message = 'M', baseline_kib = 2 }"
    game = Game(proto, "source.stream = true", top)
    session = start("budget", "BASE-BUDGET", "two ends that evict differently").open()
    session.play([game.encode(f"source: {n % (3 + n // 12)} s: 'the same'") for n in range(80)])


def write(book: Book) -> None:
    write_coding(book)
    write_link(book)
