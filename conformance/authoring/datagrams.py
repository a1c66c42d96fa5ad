"""Whole datagrams with no baseline: each is packed, and its body unpacked."""

from book import Book, Game, word

SHAPES = """
message V { float x = 1; float y = 2; float z = 3; }
message Q { float x = 1; float y = 2; float z = 3; float w = 4; }
"""
TILT = "q { x: -0.97978 y: 0.01046 z: -0.07568 w: 0.18494 }"

# These two fields cost no bits, which makes even a tiny message worth coding.
FILLER = "{0}fixed64 fill = 998; {0}fixed64 more = 999;"
FILLER_RULES = (
    "\nfill = { codec = 'constant', value = 1 }\nmore = { codec = 'constant', value = 1 }"
)
FILLER_BYTES = bytes.fromhex("b13e0100000000000000 b93e0100000000000000")

# Name, requirements, the fault that it catches, fields, rules, and datagrams as text or as hex.
MESSAGES = [
    ("short_name", "TEXT-MODE CODE-CELL", "a length or a text in the wrong bits",
     "string name = 1; repeated uint32 a = 2;", "name.max_length = 128\na = { max_length = 2 }",
     ["name: 'Alice'", f"name: '{'x' * 129}' a: [1, 2, 3]"]),
    ("dictionary", "TEXT-CHOICE CODEC-COMMON", "an index of the wrong width",
     "string a = 1; string b = 2;", "a.dictionary = ['x', 'yy', 'zzz']\nb.common = 'none'",
     ["a: 'zzz' b: 'none'", "a: 'other' b: 'some'"]),
    ("player_status", "CODE-STREAM CODE-TABLE PIECE-KIND", "bits in the wrong order",
     "uint32 sex = 1; uint32 level = 2; uint32 hp = 3; uint32 mp = 4;",
     "sex.max = 1\nlevel.max = 99\nhp.max = 9999\nmp.max = 999",
     ["sex: 1 level: 99 hp: 9999", "level: 100 mp: 3"]),
    ("transform", "SCAN-ESCAPE WRITE-RESTORE", "a gate that is ignored", "V p = 1; Q q = 2;",
     "p = { min = -300, max = 300, step = 0.01, y = { common = 0 } }\n"
     "q = { codec = 'quaternion_drop_w', bits = 16 }",
     ["p { x: 12.5 z: -7.25 }" + TILT, "p { x: 2500 y: 1 z: nan } q { w: 2 }", "p { x: 0.001 }"]),
    ("grid_cell", "SCAN-PACKED", "a group that is cut short", "repeated int32 at = 1; V v = 2;",
     "at = { codec = 'cell', sizes = [9, 9] }\nv = { codec = 'cell', sizes = [5, 5, 5] }",
     ["at: [8, 8] v { x: 4 y: 3 z: 4 }", "at: [1, 2, 3]", "at: [9, -1]"]),
    ("negative_zero", "SCAN-VALUE", "-0.0 taken for absent", "double a = 1;", "",
     ["09 0000000000000080"]),
    ("every_type", "SCAN-VALUE WRITE-MESSAGE", "a sign or a zigzag gone wrong",
     "int32 a = 1; sint32 b = 2; int64 c = 3; sint64 d = 4; sfixed32 e = 5; bool f = 6;", "",
     ["a: -1 b: -2 c: -9223372036854775808 d: 9223372036854775807 e: -5 f: true",
      "08 ffffffff0f 30 02"]),
    ("packed_and_not", "SCAN-PACKED SCAN-KNOWN", "runs that are merged",
     "repeated int32 a = 1;", "",
     ["0a020001 0802 0a0103", "0a00", "0a028000"]),
    ("map_entries", "SCAN-REPEATED", "a key or a value that is filled in",
     "map<int32, int32> a = 1;", "", ["0a020807", "0a00", "0a0408021003 0a0408011002"]),
    ("unknown_fields", "SCAN-EXCEPTION SCAN-ORDER", "an unknown field that moves",
     "enum E { A = 0; B = 1; } int32 a = 2; E e = 4; repeated M m = 6;", "",
     ["0805 1001", "1001 1805 1806 2001 2809", "2063", "3200 3801 32041001 1807 3802"]),
    ("zero_is_not_absent", "SCAN-NESTED", "presence that is lost",
     "oneof o { int32 a = 1; M m = 2; M n = 3; } optional int32 b = 4; int32 c = 5;", "",
     ["0800", "2000 2800", "1200 1a00"]),
    ("odd_encodings", "SCAN-KNOWN", "an encoding that is tidied",
     "int32 a = 1; int32 b = 2; string s = 3;", "",
     ["088000", "1001 0801", "0801 0802", "880001", "1a02c328", "1a810041", "13 1805 14"]),
    ("hidden_value", "SCAN-KNOWN SCAN-PARTS", "a rule that hides or uncovers an odd value",
     "float v = 1; uint32 c = 2;", "v.step = 1\nc = { min = 50, max = 60, clamp = true }",
     ["8d000000e040 0dcdcccc3d", "10b700", "1001"]),
    ("split_quaternion", "SCAN-PARTS", "half of a merged quaternion that is rounded", "Q q = 1;",
     "q.max_angle = 5", ["0a0a0df6281c3f25bada4a3f 0a050d00004040"]),
    ("within_bytes", "SCAN-EMBEDDED", "a type from the wrong sibling",
     "bytes payload = 1; uint32 type = 2; google.protobuf.Any any = 3;",
     "payload = { type_from = 'type', types = { 1 = 'V' } }\nany.types = ['V']\n"
     "[fields.V]\nx.step = 1",
     ["0a050d0000a03f 1001", "0a050d0000a03f 1001 1002",
      "any { [type.googleapis.com/V] { x: 1.25 } }"]),
    ("malformed", "SCAN-MALFORMED PIECE-CHOICE", "a lossy rule on part of a message",
     "float v = 1;", "v.step = 1", ["0d0000a03f 1a7f", "0d0000a03f 0f", "0d0000a03f 13", "0001"]),
]  # fmt: skip

TYPE = "{ field = 'type', type = 'u8' }"
SWITCH = "{ switch = 'type', cases = { 1 = 'M' }, size = 'n'%s }"

# Name, requirements, the fault that it catches, framing, and layouts in hex. S is a message's size
# in one byte, T that and 3, and M the message.
FRAMINGS = [
    ("type", "LAYOUT-CONTENT", "an unknown type that is touched",
     f"[{TYPE}, {{ switch = 'type', cases = {{ 1 = 'M' }} }}]", ["01M", "02M"]),
    ("length_with_header", "LAYOUT-EXTENT WRITE-LAYOUT", "a length that is not written again",
     f"[{{ field = 'n', type = 'u16le' }}, {TYPE}, {SWITCH % ', includes_header = true'}]",
     ["T0001M", "S0001M"]),
    ("records", "LAYOUT-NUMBER", "a big-endian number or a bit field read wrongly",
     "[{ field = 'h', type = 'u24be', bits = { count = 0xF00 } }, "
     "{ repeat = 'record', count = 'count' }]\n"
     "layouts.record = [{ field = 'n', type = 'varint' }, { message = 'M', size = 'n' }]",
     ["123245SMSM", "123345SMSM", "000100 8301 " + "1a6d" + "61" * 109 + FILLER_BYTES.hex()]),
    ("padding", "LAYOUT-PAD", "padding that is not restored",
     f"[{TYPE}, {{ field = 'n', type = 'u16be' }}, {SWITCH % ''}, {{ pad_to = 512 }}]",
     ["0100SM" + "00" * 479, "0100SM" + "00" * 478 + "01"]),
    ("trailer", "LAYOUT-EXTENT", "a trailer taken for part of the message",
     "[{ bytes = 'token', size = 8 }, { field = 's', type = 'u32be' }, { message = 'M' }, "
     "{ trailer = 32, covers_body = false }]", ["0011223344556677 00000009 M" + "ab" * 32]),
    ("enet", "LAYOUT-CONTENT", "a lossy rule on a fragment", "transport = 'enet'",
     ["9000 1234 0100000100020003 0700000000 01 00S M",
      "1000 88000001 0001 00S 00000002 00000000 00001000 00000000 M"]),
    ("kcp", "LAYOUT-CONTENT", "a lossy rule on a piece of a message",
     "transport = 'kcp'\nwhole_messages = true",
     [f"07000000 51{left}2000 01000000 02000000 00000000 S000000 M"
      "07000000 52002000 01000000 02000000 00000000 00000000" for left in ("00", "01")]),
]  # fmt: skip


def carry(book: Book, datagram: bytes) -> None:
    body = book.step(f"pack 0 to_client {word(datagram)}")[1]
    assert book.step(f"unpack 0 to_client {body}")[0] == "ok"


def filled_game(fields: str, rules: str, top: str = "to_client.message = 'M'") -> Game:
    head = "import 'google/protobuf/any.proto';" * ("Any" in fields) + SHAPES
    own, _, others = rules.partition("\n[")
    rules = own + FILLER_RULES + "\n[" * bool(others) + others
    return Game(f"{head} message M {{ {fields} {FILLER.format('')} }}", rules, top)


def delimited(tag: int, content: bytes) -> bytes:
    size = len(content)
    return bytes([tag, size] if size < 128 else [tag, size % 128 + 128, size // 128]) + content


def write(book: Book) -> None:
    for name, covers, catches, fields, rules, texts in MESSAGES:
        game = filled_game(fields, rules)
        book.start(name, covers, catches, game.file)
        for text in texts:
            carry(book, (game.encode(text) if ":" in text else bytes.fromhex(text)) + FILLER_BYTES)

    message = bytes.fromhex("0d0000803e 150000a03f") + FILLER_BYTES
    for name, covers, catches, framing, layouts in FRAMINGS:
        top = f"to_client.framing = {framing}"
        top = f"{framing}\nto_client.message = 'M'" if framing.startswith("transport") else top
        game = filled_game("float a = 1; float b = 2; string s = 3;", "a.step = 1\nb.step = 1", top)
        book.start(name, covers, catches, game.file)
        for layout in layouts:
            layout = layout.replace("S", f"{len(message):02x}").replace(
                "T", f"{len(message) + 3:02x}"
            )
            carry(book, bytes.fromhex(layout.replace("M", message.hex())))

    game = Game(
        "message Q { optional float x = 1; optional float y = 2; optional float z = 3;"
        " optional float w = 4 [default = 1]; } message M { required int32 a = 1; optional Q q = 2;"
        " optional group G = 3 { optional int32 b = 4; } repeated sint32 r = 5; optional M m = 6;"
        f" extensions 10 to 20; {FILLER.format('optional ')} }}"
        " extend M { optional float e = 10; }",
        "q.max_angle = 1\ne.step = 1" + FILLER_RULES,
        syntax=2,
    )
    book.start("proto2", "SCAN-PARTS SCAN-REPEATED", "a default that is forgotten", game.file)
    for text in ("q { x: 0.001 }", "q { x: 0.02 } [e]: 1.25", "G { b: 1 } r: [1, -2] m { m { } }"):
        carry(book, game.encode(text) + FILLER_BYTES)

    top = "to_client.framing = [{ field = 'n', type = 'u8' }, { message = 'M', size = 'n' },"
    game = filled_game("uint32 a = 1;", "a.step = 10", top + " { pad_to = 23 }]")
    book.start("overrun", "LAYOUT-PAD SCAN-LIMITS", "a record that outgrows its slot", game.file)
    for value in (111, 127, 1001, 16381):
        message = game.encode(f"a: {value}") + FILLER_BYTES
        carry(book, bytes([len(message)]) + message)

    rules = "b = { type_from = 't', types = { 'a/v' = 'V' } }\n[fields.V]\nx.step = 1"
    game = filled_game("string t = 1; bytes b = 2;", rules)
    book.start("whole_name", "SCAN-EMBEDDED", "a type that is matched by its end", game.file)
    for name in ("a/v", "b/v", "v"):
        carry(book, game.encode(f"t: '{name}' b: '\\r\\0\\0\\240?'") + FILLER_BYTES)

    game = filled_game(
        "repeated float a = 1 [packed = false];", "a = { codec = 'cell', sizes = [9, 9] }"
    )
    book.start("split_cell", "SCAN-PARTS", "a number rounded on another's axis", game.file)
    for front in ("", "0a040000a03f"):
        carry(book, bytes.fromhex(front + "0d0000a03f 0d00002040") + FILLER_BYTES)

    game = filled_game("M inner = 1; repeated M all = 2;", "")
    book.start("limits", "SCAN-LIMITS PIECE-CHOICE", "a limit that is off by one", game.file)
    for datagram in (b"", b"\x0f", b"\x12\x00"):
        carry(book, datagram)
    for depth in (63, 64):
        nested = FILLER_BYTES
        for _ in range(depth):
            nested = delimited(0x0A, nested) + FILLER_BYTES
        carry(book, nested)
