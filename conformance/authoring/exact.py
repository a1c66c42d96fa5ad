"""The field codecs of docs/spec/codecs.md, with each operation done in rationals and then rounded.

It gives the value vectors their expected results, and shares nothing with any implementation.
"""

import math
import struct
from fractions import Fraction
from typing import Any

Codec = Any  # A tightwire.pb.Codec.
Quaternion = list[float]
F32, F64, I32, U32, I64, U64 = range(6)
EXACT, FIXED, GRID, INTEGER, MINIFLOAT, CONSTANT, COMMON, _, CELL = range(9)
SMALLEST_THREE, DROPPED_W, EULER, ONE_AXIS = range(9, 13)


def rounded(value: Fraction, precision: int, least_exponent: int) -> Fraction:
    """To `precision` bits, ties to even, with no step finer than 2**least_exponent."""
    exponent = abs(value.numerator).bit_length() - value.denominator.bit_length()
    exponent -= abs(value) < Fraction(2) ** exponent
    step = Fraction(2) ** max(exponent + 1 - precision, least_exponent)
    return round(value / step) * step


def exactly(operation: Any, a: float, b: float) -> float:
    """One binary64 operation. Zeros and values that are not finite have only a sign to decide."""
    if not (math.isfinite(a) and math.isfinite(b)) or operation(Fraction(a), Fraction(b)) == 0:
        return float(operation(a, b))
    return float(rounded(operation(Fraction(a), Fraction(b)), 53, -1074))


def add(a: float, b: float) -> float:
    return exactly(lambda x, y: x + y, a, b)


def sub(a: float, b: float) -> float:
    return exactly(lambda x, y: x - y, a, b)


def mul(a: float, b: float) -> float:
    return exactly(lambda x, y: x * y, a, b)


def div(a: float, b: float) -> float:
    return exactly(lambda x, y: x / y, a, b)


def sqrt(a: float) -> float:
    scaled = Fraction(a) * 4**1200
    root = math.isqrt(int(scaled))
    sticky = Fraction(root * root != scaled, 2)
    return float(rounded((root + sticky) / Fraction(2**1200), 53, -1074))


def narrow(x: float, kind: int = F32) -> float:
    if kind == F64 or x == 0 or not math.isfinite(x):
        return x
    result = rounded(Fraction(x), 24, -149)
    return math.copysign(math.inf if abs(result) >= 2**128 else float(result), x)


def size_of(kind: int) -> int:
    return 8 if kind in (F64, I64, U64) else 4


def real(data: bytes) -> float:
    return float(struct.unpack("<f" if len(data) == 4 else "<d", data)[0])


def stored(x: float, kind: int) -> bytes:
    return struct.pack("<f" if kind == F32 else "<d", narrow(x, kind))


def cells(number: int, count: int = 1) -> bytes:
    return (number % (1 << 32 * count)).to_bytes(4 * count, "little")


def signed(data: bytes) -> int:
    return int.from_bytes(data, "little", signed=True)


def unsigned(data: bytes) -> int:
    return int.from_bytes(data, "little")


def split(data: bytes, size: int = 4) -> list[bytes]:
    return [data[at : at + size] for at in range(0, len(data), size)]


def limited(x: float, low: float, high: float) -> float:
    return high if x > high else (x if x >= low else low)


def quantize_fixed(c: Codec, value: bytes) -> tuple[bool, bytes]:
    x = real(value)
    if c.turn and abs(x) <= mul(c.turn, 1048576) and not c.low <= x <= c.high:
        x = limited(sub(x, mul(math.floor(div(sub(x, c.low), c.turn)), c.turn)), c.low, c.high)
    r = limited(x, c.low, c.high)
    code = cells(round(mul(r, c.inverse_step)), c.code_cells)
    allowed = not math.isnan(x) if c.clamp else r == x
    return allowed and abs(sub(real(restore(c, code)), r)) <= c.bound, code


def quantize_integer(c: Codec, value: bytes) -> tuple[bool, bytes]:
    read = signed if c.type in (I32, I64) else unsigned
    r = min(max(read(value), read(cells(c.integer_low, 2))), read(cells(c.integer_high, 2)))
    k = abs(r) // c.integer_step + (abs(r) % c.integer_step > c.integer_step // 2)
    most = 2 ** (8 * len(value) - (read is signed)) - 1 + (r < 0)
    held = (c.clamp or r == read(value)) and k <= most // c.integer_step
    return held, cells((-k if r < 0 else k) - c.first_code, c.code_cells)


def small_value(f: Any, code: int) -> Fraction:
    exponent, mantissa = divmod(code, 2**f.mantissa_bits)
    if not (f.has_zero and exponent == 0):
        mantissa += 2**f.mantissa_bits
    scale: int = (1 if f.has_zero and exponent == 0 else exponent) - f.bias - f.mantissa_bits
    return Fraction(mantissa) * Fraction(2) ** scale


def greatest_code(f: Any) -> int:
    return int(2 ** (f.exponent_bits + f.mantissa_bits) - 1 - f.has_infinity * 2**f.mantissa_bits)


def quantize_small(c: Codec, value: bytes) -> tuple[bool, bytes]:
    f, x, negative = c.format, abs(real(value)), value[-1] >= 128
    top, own_bits = greatest_code(f), 23 if len(value) == 4 else 52
    if math.isnan(x) and not f.has_infinity:
        return c.clamp, cells(top)
    if negative and not f.has_sign:
        return c.clamp and not math.isnan(x), cells(0)
    if not math.isfinite(x) and f.has_infinity:
        payload, rest = divmod(unsigned(value) % 2**own_bits, 2 ** (own_bits - f.mantissa_bits))
        held, code = rest == 0, top + 1 + payload
    elif x > small_value(f, top) or x < small_value(f, 0):
        held, code = c.clamp, top if x > small_value(f, top) else 0
    else:
        exponent = max((math.frexp(x)[1] - 1 if x else -1023) + f.bias, int(f.has_zero))
        steps = round(Fraction(x) * Fraction(2) ** (f.mantissa_bits + f.bias - exponent))
        code = (exponent - 1) * 2**f.mantissa_bits + steps
        held = not c.bound or abs(sub(float(small_value(f, code)), x)) <= mul(c.bound, x)
    return held, cells(~code if negative else code)


def restore_small(c: Codec, code: int) -> bytes:
    f, size = c.format, size_of(c.type)
    negative = f.has_sign and code < 0
    code = (~code if negative else code) % 2 ** (f.exponent_bits + f.mantissa_bits)
    bits = unsigned(stored(float(small_value(f, code)), c.type))
    if code > greatest_code(f):
        payload = code % 2**f.mantissa_bits << (23 if size == 4 else 52) - f.mantissa_bits
        bits = unsigned(stored(math.inf, c.type)) | payload
    return cells(bits | negative << 8 * size - 1, size // 4)


def dot(p: Quaternion, q: Quaternion) -> float:
    total = mul(p[0], q[0])
    for a, b in zip(p[1:], q[1:]):
        total = add(total, mul(a, b))
    return total


def missing(parts: list[float]) -> float:
    return sqrt(max(0.0, sub(1, dot(parts, parts))))


def taylor(t: float, offset: int) -> float:
    total = 1.0
    for n in range(20 + offset, 1, -2):
        total = sub(1, div(mul(total, mul(t, t)), n * (n - 1)))
    return total


def direction(k: int, limit: int) -> tuple[float, float]:
    t = mul(div(k % limit, limit), math.pi / 2)
    cos, sin = taylor(t, 0), mul(t, taylor(t, 1))
    for _ in range(k // limit % 4):
        cos, sin = sub(0.0, sin), cos
    return cos, sin


def turns(x: float, y: float) -> float:
    if x == y == 0:
        return 0
    t = div(min(abs(x), abs(y)), max(abs(x), abs(y)))
    for _ in range(2):
        t = div(t, add(1, sqrt(add(1, mul(t, t)))))
    total = 0.0
    for n in range(19, 0, -2):
        total = sub(div(1, n), mul(total, mul(t, t)))
    angle = div(mul(4, mul(total, t)), math.pi / 2)
    angle = sub(1, angle) if abs(y) > abs(x) else angle
    angle = sub(2, angle) if x < 0 else angle
    return -angle if y < 0 else angle


def restore_rotation(c: Codec, codes: list[int]) -> Quaternion:
    sign = -1.0 if codes[0] % 2 else 1.0
    if c.kind == ONE_AXIS:
        cos, sin = direction(codes[0], c.code_limit)
        return [sin if axis == c.axis else 0.0 for axis in range(3)] + [cos]
    if c.kind == DROPPED_W:
        q = [div(k, c.code_limit) if c.code_limit else real(cells(k)) for k in codes[1:]]
        return q + [add(mul(missing(q), sign), 0.0)]
    if c.kind == EULER:
        (cy, sy), (cp, sp), (cr, sr) = (direction(k, c.code_limit) for k in codes[1:])
        q = [
            sub(mul(mul(sr, cp), cy), mul(mul(cr, sp), sy)),
            add(mul(mul(cr, sp), cy), mul(mul(sr, cp), sy)),
            sub(mul(mul(cr, cp), sy), mul(mul(sr, sp), cy)),
            add(mul(mul(cr, cp), cy), mul(mul(sr, sp), sy)),
        ]
    else:
        sign = -1.0 if (codes[0] - 1) & 4 else 1.0
        a, b, e = (mul(k, c.step) for k in codes[1:])
        d = missing([a, b, e])
        q = [[d, e, -b, -a], [-e, d, a, -b], [b, -a, d, -e], [a, b, e, d]][(codes[0] - 1) & 3]
    return [add(mul(part, sign), 0.0) for part in q]


def joined(codes: list[int]) -> bytes:
    return b"".join(map(cells, codes))


def is_faithful(c: Codec, q: Quaternion, codes: list[int]) -> bool:
    g = [narrow(part, c.type) for part in restore_rotation(c, codes)]
    within = mul(dot(q, g), dot(q, g)) >= mul(c.bound, mul(dot(q, q), dot(g, g)))
    return 0.998002 <= dot(g, g) <= 1.002 and dot(q, g) > 0 and within


def smallest_three(c: Codec, value: bytes, q: Quaternion) -> list[int]:
    def parts(i: int) -> list[float]:
        x, y, z, w = q
        scale = div(math.copysign(c.inverse_step, -1 if q[i] < 0 else 1), sqrt(dot(q, q)))
        return [mul(v, scale) for v in [[-w, -z, y], [z, -w, -x], [-y, x, -w], [x, y, z]][i]]

    def codes(i: int, numbers: list[float]) -> list[int]:
        limit = c.code_limit
        return [i + 1 + 4 * (q[i] < 0)] + [round(limited(v, -limit, limit)) for v in numbers]

    first, second = sorted(range(4), key=lambda i: -abs(q[i]))[:2]
    for i in range(4 * (sub(abs(q[first]), abs(q[second])) <= mul(6, c.step))):
        if restore(c, joined(codes(i, parts(i)))) == value:
            return codes(i, parts(i))
    for ways in range(8):
        moved = [
            round(v) + (ways >> n & 1) * (-1.0 if v < round(v) else 1.0)
            for n, v in enumerate(parts(first))
        ]
        if is_faithful(c, q, codes(first, moved)):
            return codes(first, moved)
    return codes(first, parts(first))


def euler(limit: int, q: Quaternion) -> list[int]:
    x, y, z, w = q
    minus, plus = [add(w, y), sub(z, x)], [sub(w, y), add(z, x)]
    d, s = turns(*minus), turns(*plus)
    pitch = round(mul(sub(turns(sqrt(dot(plus, plus)), sqrt(dot(minus, minus))), 0.5), limit))
    s, d = (d if 2 * pitch == limit else s), (s if 2 * pitch == -limit else d)
    both = [round(mul(div(angle, 2), limit)) for angle in (add(s, d), sub(s, d))]
    yaw, roll = ((k + limit) % (2 * limit) - limit for k in both)
    return [(yaw != both[0]) ^ (roll != both[1]), yaw, pitch, roll]


def choose(c: Codec, value: bytes) -> tuple[bool, bytes]:
    q = [real(part) for part in split(value, size_of(c.type))]
    if not 0.998002 <= dot(q, q) <= 1.002:
        return False, joined([4 * (c.kind == SMALLEST_THREE), 0, 0, 0][: c.code_cells])
    if c.kind == SMALLEST_THREE:
        codes = smallest_three(c, value, q)
    elif c.kind == EULER:
        codes = euler(c.code_limit, q)
    elif c.kind == ONE_AXIS:
        k = round(mul(turns(q[3], q[c.axis]), c.code_limit))
        codes = [-k if k == 2 * c.code_limit else k]
    else:
        length = 1 if abs(sub(dot(q, q), 1)) <= 2**-21 else sqrt(dot(q, q))
        codes = [int(q[3] < 0)]
        for v in (div(part, length) for part in q[:3]):
            whole = signed(stored(v, F32))
            codes.append(round(mul(limited(v, -1, 1), c.code_limit)) if c.code_limit else whole)
    return is_faithful(c, q, codes), joined(codes)


def quantize(c: Codec, value: bytes) -> tuple[bool, bytes]:
    """Whether the value held, and its codes."""
    if c.kind >= SMALLEST_THREE:
        held, codes = choose(c, value)
        if held and c.kind != SMALLEST_THREE:
            held_again, again = choose(c, restore(c, codes))
            held = not held_again or restore(c, again) == restore(c, codes)
        return held, codes
    if c.kind == GRID:
        k = round(mul(limited(real(value), c.low, c.high), c.inverse_step))
        return True, cells(k) + cells(unsigned(value) - unsigned(stored(mul(k, c.step), F32)))
    if c.kind == CELL:
        code = 0
        for i, digit in reversed(list(enumerate(split(value)))):
            code = code * c.constants[2 * i + 1] + unsigned(digit) - c.constants[2 * i]
        return True, cells(code)
    is_constant = value == joined(list(c.constants))
    simple = {
        EXACT: (True, value),
        CONSTANT: (is_constant or c.clamp, b""),
        COMMON: (True, cells(not is_constant)),
    }
    numeric = {FIXED: quantize_fixed, INTEGER: quantize_integer, MINIFLOAT: quantize_small}
    return simple[c.kind] if c.kind in simple else numeric[c.kind](c, value)


def restore(c: Codec, codes: bytes) -> bytes:
    if c.kind >= SMALLEST_THREE:
        q = restore_rotation(c, [signed(code) for code in split(codes)])
        return b"".join(stored(part, c.type) for part in q)
    if c.kind == FIXED:
        k, first = signed(codes), signed(cells(c.first_code))
        return stored(
            mul(first + (k - first) % c.code_limit if c.code_limit else k, c.step), c.type
        )
    if c.kind == GRID:
        return cells(unsigned(stored(mul(signed(codes[:4]), c.step), F32)) + unsigned(codes[4:]))
    if c.kind == INTEGER:
        return cells((unsigned(codes) + c.first_code) * c.integer_step, c.value_cells)
    if c.kind == MINIFLOAT:
        return restore_small(c, signed(codes))
    if c.kind == CELL:
        code, digits = unsigned(codes), []
        for low, size in zip(c.constants[::2], c.constants[1::2]):
            code, digit = divmod(code, size)
            digits.append(digit + low)
        return joined(digits)
    if c.kind == EXACT:
        return codes
    return bytes(4 * c.value_cells) if unsigned(codes) else joined(list(c.constants))
