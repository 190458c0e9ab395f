"""Random expressions without effects. Each knows its type under GCC and Clang and how large it can get, so signed
arithmetic is used wherever it cannot overflow, and the conversions are left to C."""

import random
from dataclasses import dataclass

from c_types import INT, INTEGERS, Array, Integer, Promoted, Record, Type, Types


@dataclass(frozen=True)
class Value:
    text: str
    types: frozenset[Promoted]  # every type that some compiler may give it
    bits: int  # its magnitude is at most 2 ** bits


@dataclass(frozen=True)
class Place:
    text: str
    type: Type

    def value(self) -> Value:
        assert isinstance(self.type, Integer)
        return Value(self.text, self.type.promotions(), self.type.field_bits or self.type.bits)


def common(a: Value, b: Value) -> frozenset[Promoted]:
    return frozenset(max(x, y) if x[0] != y[0] else (x[0], x[1] and y[1]) for x in a.types for y in b.types)


def bounded(text: str, types: frozenset[Promoted], bits: int) -> Value:
    """A negative number becomes a large one in a type without a sign."""
    return Value(f"({text})", types, max(min(bits, width) if signed else width for width, signed in types))


def cast(value: Value, to: Integer) -> Value:
    return bounded(f"({to.name}){value.text}", to.promotions(), min(value.bits, to.bits) if to.signed else to.bits)


class Expressions:
    def __init__(self, rng: random.Random, types: Types, wraps: bool) -> None:
        self.rng, self.types, self.wraps = rng, types, wraps
        self.variables: list[Place] = []

    def index(self, length: int) -> str:
        return self.rng.choice([str(self.rng.randrange(length)), f"(seed >> {self.rng.randrange(40)}) % {length}"])

    def part(self, of: Place, initialised_only: bool = False) -> Place:
        """A random item or member. Of a union it is the first, unless all its bytes have values."""
        if isinstance(of.type, Array):
            index = self.index(of.type.length)
            return Place(self.rng.choice([f"{of.text}[{index}]"] * 3 + [f"(*({of.text} + {index}))"]), of.type.item)
        assert isinstance(of.type, Record)
        name, member = of.type.members[0] if of.type.is_union and initialised_only else self.rng.choice(of.type.members)
        return Place(f"{of.text}.{name}", member)

    def leaf(self, of: Place) -> Place:
        return of if isinstance(of.type, Integer) else self.leaf(self.part(of, initialised_only=True))

    def place(self) -> Place:
        return self.leaf(self.rng.choice(self.variables))

    def constant(self) -> Value:
        rng = self.rng
        if rng.random() < 0.15:  # the type of an enum's constant differs between compilers
            name = rng.choice(self.types.constants)
            text = rng.choice(
                [f"{name} > -1", f"(int)({name} >> 12)", f"(int)sizeof {name}", f"{name} % 1000 - 2000 < 0"]
            )
            return Value(f"({text})", frozenset({INT}), 29)
        number = rng.choice([0, 1, 9, 255, 2**31 - 1, rng.getrandbits(rng.randint(1, 31))])
        suffix, promoted = rng.choice(
            [("", INT), ("", INT), ("u", (32, False)), ("L", (64, True)), ("ull", (64, False))]
        )
        sign = rng.choice(["", "", "-"])
        return bounded(f"{sign}{number}{suffix}", frozenset({promoted}), number.bit_length())

    def is_defined(self, a: Value, sign: str, b: Value) -> bool:
        bits = a.bits + b.bits if sign == "*" else max(a.bits, b.bits) + 1
        return sign in "&|^" or self.wraps or all(not signed or bits < width - 1 for width, signed in common(a, b))

    def right_operand(self, a: Value, sign: str, b: Value) -> Value:
        """Changes `b` as little as it takes for `a sign b` to be defined. It is no left shift."""
        if sign == ">>":
            return Value(f"({b.text} & 31)", b.types, 5)
        if sign in "/%":
            may_be_negative = all(not signed or a.bits < width - 1 for width, signed in common(a, b))
            return bounded(f"{b.text} | 1" if may_be_negative else f"({b.text} & 255) + 1", b.types, b.bits + 1)
        options = [b, cast(b, self.rng.choice(INTEGERS)), cast(b, INTEGERS[5]), cast(b, INTEGERS[7])]
        return next(option for option in options if self.is_defined(a, sign, option))

    def can_shift_left(self, a: Value) -> bool:
        return not any(signed for _, signed in a.types)

    def binary(self, a: Value, b: Value) -> Value:
        sign = self.rng.choice(["+", "-", "-", "*", "/", "%", "&", "|", "^", ">>", "<<"])
        if sign == "<<":
            a = a if self.can_shift_left(a) else cast(a, INTEGERS[5])
            return bounded(f"{a.text} << ({b.text} & 31)", a.types, 64)
        b = self.right_operand(a, sign, b)
        bits = a.bits + b.bits if sign == "*" else max(a.bits, b.bits) + 1
        return bounded(f"{a.text} {sign} {b.text}", a.types if sign == ">>" else common(a, b), bits)

    def sum(self, depth: int) -> Value:
        """Several terms with no parentheses between them."""
        total = self.value(depth)
        text = total.text
        for _ in range(3):
            sign = self.rng.choice("+-")
            term = self.right_operand(total, sign, self.value(depth))
            text += f" {sign} {term.text}"
            total = bounded(text, common(total, term), max(total.bits, term.bits) + 1)
        return total

    def value(self, depth: int = 2) -> Value:
        rng = self.rng
        if depth == 0 or rng.random() < 0.15:
            return self.place().value() if self.variables and rng.random() < 0.8 else self.constant()
        a, b = self.value(depth - 1), self.value(depth - 1)
        match rng.randrange(13):
            case 0 | 1:
                sign = rng.choice(["<", "<=", ">", ">=", "==", "!=", "&&", "||"])
                return Value(f"({a.text} {sign} {b.text})", frozenset({INT}), 1)
            case 2:
                return cast(a, rng.choice(INTEGERS))
            case 3:
                sign = rng.choice("-~") if self.is_defined(a, "-", a) else "~"
                return bounded(f"{sign}{a.text}", a.types, a.bits + 1)
            case 4:
                return bounded(f"{self.value(0).text} & 1 ? {a.text} : {b.text}", common(a, b), max(a.bits, b.bits))
            case 5:
                factor = rng.choice(["0.1", "0.3f", "1e-3", "0x1.8p-2", "(1.0 / 3)"])
                return Value(f"((int64_t)({a.text} * {factor} + (int8_t){b.text}))", frozenset({(64, True)}), 64)
            case 6:
                return self.sum(depth - 1)
            case _:
                return self.binary(a, b)
