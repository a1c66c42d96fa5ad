"""Single values, between grid points and on ties. Their results come from exact.py."""

import math
import random
import struct
from typing import Any

import exact
from book import Book, Game, sealed, word

INF, NAN = math.inf, math.nan
ODD = [NAN, b"\x01\x00\xc0\x7f", b"\x01\x00\x80\xff", INF, -INF, -0.0]
ROTATIONS = [
    (0, 0, 0, 1),
    (-0.97978, 0.01046, -0.07568, 0.18494),
    (0.5, 0.5, 0.5, 0.5),
    (-0.001, 0, 0, -1),
    (0.70709, 0.01, 0, 0.70705),
    (0.1, 0.7, -0.1, 0.7),
    (0.5, -0.5, 0.5, 0.5),
    (0, 0, 0.6, -0.8),
    (0, 0, 0, -1),
    (0, 0, 0, 1.0009),
    (0, 0, 0, 1.0011),
    (0, 0, 0, 0),
    (0, 0, 0, 2),
    (NAN, 0, 0, 1),
]
CUSTOM = "codec = 'float', exponent_bits = {}, mantissa_bits = {}, bias = {}, reserved = '{}'"
SMALL = [0, 1e-9, 3e-5, 6.0975552e-05, 0.0078, 1.00048828125, -2051, 65504, 65519, 1e6, 1e9, *ODD]

# Name, requirements, the fault that it catches, type, rule, values.
CASES: list[tuple[str, str, str, str, str, list[Any]]] = [
    ("step", "FIXED", "a fused or single-precision product; a bound missed by a hair", "float",
     "step = 0.01", [0.005, 0.105, -33.34, 9.995, 0.02, 10.003, 1e30, *ODD]),
    ("ties", "FIXED", "ties that do not go to even", "float",
     "step = 0.5", [0.25, 0.75, 1.25, -0.25, -0.75]),
    ("range_of_24_bits", "FIXED", "a code that loses its last bit", "float",
     "min = 0, max = 16777215, step = 1", [16777215, 8388609, 16777216]),
    ("end_of_range", "FIXED", "a float just above its decimal end taken as out of range", "float",
     "min = 0, max = 0.05, step = 0.01", [0.05, 0.0500001, -0.001]),
    ("out_of_range", "FIXED", "silent wrapping or clamping", "float",
     "min = -2048, max = 2048, step = 1", [2500, 2048, -2048.25, *ODD]),
    ("clamped", "FIXED", "clamping NaN, or not clamping", "float",
     "min = -300, max = 300, step = 0.01, clamp = true", [2500, -300.004, 1.234, *ODD]),
    ("finer_than_the_float", "FIXED", "a bound finer than the float's spacing", "float",
     "max_error = 0.001", [1e6, 1000000.0625]),
    ("double", "FIXED", "a code of two cells; a product rounded twice", "double",
     "step = 0.0001", [1.7e9 + 0.00005, -1.7e9, 0.00015, 0.00025, 0.00035, 1.00005, 1e300, NAN]),
    ("color", "FIXED", "an HDR value that is clamped", "float",
     "codec = 'color'", [0.2, 0.5, 1, 1.001]),
    ("angle", "ANGLE", "an angle that loses its turns", "float",
     "codec = 'angle', unit = 'degrees', step = 2", [359, 1, 3, -90, 726, 360]),
    ("normalized", "ANGLE", "turns that are rounded toward zero", "float",
     "codec = 'angle', unit = 'degrees', step = 2, min = -180, max = 180, normalize = true",
     [-90, 726, -181, 181, -1000, 1e9, *ODD]),
    ("radians", "ANGLE", "a turn that is not exact in binary", "double",
     "codec = 'angle', unit = 'radians', max_error = 0.01, normalize = true", [-0.1, 7, 1e5]),
    ("bounded", "INTEGER", "an off-by-one at either end", "sint32",
     "min = -100, max = 99", [-101, -100, -1, 99, 100]),
    ("integer_step", "INTEGER", "a tie that goes up; a result past the type", "int32",
     "step = 10", [5, 6, -5, -6, 15, 2147483647, -2147483648]),
    ("integer_clamp", "INTEGER", "comparing unsigned values as signed", "uint64",
     "min = 7, max = '18446744073709551000', clamp = true", [0, 2**63, 2**64 - 1]),
    ("all_64_bits", "INTEGER", "signed overflow", "int64",
     "min = -9223372036854775808, max = 9223372036854775807", [2**63 - 1, -(2**63), -1]),
    ("pair", "INTEGER", "a sign smeared over the other half", "repeated int32",
     "codec = 'pair'", [1, -1]),
    ("half", "MINIFLOAT", "subnormals, ties and NaN payloads", "float",
     "codec = 'half'", [b"\0\0\x40\x33", b"\0\0\0\x33", b"\0\x20\xc0\x7f", 2049, *SMALL]),
    ("half_of_a_double", "MINIFLOAT", "rounding twice, through a float", "double",
     "codec = 'half'", [1.00048828125000022, 2049, INF, NAN]),
    ("bias_8", "MINIFLOAT", "an assumed bias", "float", CUSTOM.format(5, 10, 8, "both"), SMALL),
    ("nothing_reserved", "MINIFLOAT", "zero in a format without one", "float",
     CUSTOM.format(5, 10, 15, "neither"), SMALL),
    ("nothing_reserved_clamped", "MINIFLOAT", "infinity and NaN under clamping", "float",
     CUSTOM.format(5, 10, 15, "neither") + ", clamp = true", SMALL),
    ("velocity", "MINIFLOAT", "a top exponent taken for infinity", "float",
     CUSTOM.format(4, 5, 9, "zero"), [126, 127, -0.01, 0.00006, *ODD]),
    ("unsigned", "MINIFLOAT", "a sign that is dropped silently", "float",
     CUSTOM.format(3, 2, 3, "infinity") + ", sign = false", [-1, 1.125, 0.01, *ODD]),
    ("relative", "MINIFLOAT", "a subnormal that misses its relative bound", "float",
     "max_relative_error = 0.01, min = 0.01, max = 100", [33.3, -0.011, 1e-5, 1000]),
    ("constant", "CONSTANT", "a dropped axis that drops other values", "float",
     "codec = 'constant'", [0, -0.0, 0.25]),
    ("common", "COMMON EXACT", "a common value compared as a number", "float",
     "common = 0", [0, -0.0, 1.5]),
    ("board", "CELL", "digits in the wrong order", "repeated int32",
     "codec = 'cell', sizes = [9, 5]", [(8, 0), (0, 4), (3, 2)]),
    ("smallest_three", "QUATERNION THREE TIE", "a lost sign; a second hop that drifts", "Q",
     "max_angle = 0.3", ROTATIONS),
    ("coarse_three", "THREE TIE", "plain rounding where the other way is needed", "D",
     "codec = 'quaternion', bits = 5", ROTATIONS),
    ("dropped_w", "DROPPED-W STABLE", "w near zero, and its sign", "Q",
     "codec = 'quaternion_drop_w', bits = 16", ROTATIONS),
    ("coarse_dropped_w", "DROPPED-W STABLE", "a result that is not unit, or not stable", "Q",
     "codec = 'quaternion_drop_w', bits = 11", ROTATIONS),
    ("whole_floats", "DROPPED-W", "floats that are normalised needlessly", "Q",
     "codec = 'quaternion_drop_w', bits = 32", ROTATIONS),
    ("euler", "EULER STABLE", "gimbal lock; a library's sine", "D",
     "codec = 'quaternion_euler', max_angle = 0.3", ROTATIONS),
    ("one_axis", "AXIS", "a tilt that is flattened; a lost sign", "Q",
     "codec = 'quaternion_axis', axis = 'z', max_angle = 0.5", ROTATIONS),
]  # fmt: skip


def bytes_of(codec: Any, value: Any) -> bytes:
    if isinstance(value, tuple):
        return b"".join(bytes_of(codec, part) for part in value)
    if codec.type > exact.F64:
        return exact.cells(value, exact.size_of(codec.type) // 4)
    return value if isinstance(value, bytes) else struct.pack("<" + "fd"[codec.type], value)


def add_steps(book: Book, place: str, codec: Any, value: bytes) -> bytes:
    held, codes = exact.quantize(codec, value)
    restored = exact.restore(codec, codes)
    book.step(f"quantize {place} {word(value)}", f"{'held' if held else 'missed'} {word(codes)}")
    book.step(f"restore {place} {word(codes)}", f"ok {word(restored)}")
    return restored


def random_rotations(dice: random.Random) -> list[tuple[float, ...]]:
    rotations = []
    for i in range(48):
        q = [dice.uniform(-1, 1) for _ in range(4)]
        q[1] = q[3] * dice.uniform(0.999, 1.001) if i % 2 else q[1]
        q[3] *= 0.01 if i % 4 == 0 else 1
        rotations.append(tuple(part / math.hypot(*q) for part in q))
    return rotations


def write(book: Book) -> None:
    proto = "message Q { float x = 1; float y = 2; float z = 3; float w = 4; }"
    proto += proto.replace("Q", "D").replace("float", "double") + "message M {"
    proto += "".join(f"{case[3]} {case[0]} = {n};" for n, case in enumerate(CASES, 1)) + "}"
    rules = "\n".join(f"{case[0]} = {{ {case[4]} }}" for case in CASES)
    plan = Game(proto, rules, "to_client.message = 'M'").plan()
    dice = random.Random(1)
    for name, covers, catches, _, _, values in CASES:
        book.start(name, " ".join(f"CODEC-{c}" for c in covers.split()), catches, sealed(plan))
        for n, node in enumerate(plan.nodes):
            for i, codec in enumerate(node.codecs):
                is_pair = name == "pair" and codec.name == "M.pair.0"
                if codec.name != f"M.{name}" and not is_pair:
                    continue
                for value in values + (random_rotations(dice) if values is ROTATIONS else []):
                    restored = add_steps(book, f"0 {n} {i}", codec, bytes_of(codec, value))
                    if values is ROTATIONS:
                        add_steps(book, f"0 {n} {i}", codec, restored)

    node = plan.nodes[plan.to_client.root]
    grid = node.codecs[0]
    grid.kind, grid.code_cells, grid.low, grid.high = exact.GRID, 2, -1e7, 1e7
    book.start("grid", "CODEC-GRID", "a value off the grid that is not exact", sealed(plan))
    for value in [-779.41, 0.105, 1e30, *ODD]:
        add_steps(book, f"0 {plan.to_client.root} 0", grid, bytes_of(grid, value))
