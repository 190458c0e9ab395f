"""Random C types: integers, enums, bit-fields, arrays, structs and unions, packed and aligned in every way."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, field

# What an integer is promoted to: its width, and whether it has a sign.
Promoted = tuple[int, bool]
INT: Promoted = (32, True)


@dataclass(frozen=True)
class Integer:
    name: str
    bits: int
    signed: bool
    field_bits: int = 0  # of a bit-field

    def promotions(self) -> frozenset[Promoted]:
        """GCC computes with a wide bit-field in its own width, and Clang in that of its type."""
        bits = self.field_bits or self.bits
        return frozenset({INT} if bits < 32 else {(bits, self.signed), (32 if bits == 32 else self.bits, self.signed)})


@dataclass(frozen=True)
class Array:
    item: "Type"
    length: int


@dataclass(eq=False)
class Record:
    name: str
    is_union: bool
    members: list[tuple[str, "Type"]] = field(default_factory=list)


Type = Integer | Array | Record

INTEGERS = [
    Integer(f"{'' if signed else 'u'}int{bits}_t", bits, signed) for bits in (8, 16, 32, 64) for signed in (True, False)
]
BOOL = Integer("bool", 1, False)


def declaration(of: Type, name: str) -> str:
    return declaration(of.item, f"{name}[{of.length}]") if isinstance(of, Array) else f"{of.name} {name}"


def weight(of: Type) -> int:
    """About as many bytes as the type takes."""
    if isinstance(of, Array):
        return of.length * weight(of.item)
    return sum(weight(member) for _, member in of.members) if isinstance(of, Record) else 8


def holds_union(of: Type) -> bool:
    if isinstance(of, Record):
        return of.is_union or any(holds_union(member) for _, member in of.members)
    return isinstance(of, Array) and holds_union(of.item)


def leaves(of: Type) -> Iterator[Integer]:
    if isinstance(of, Integer):
        yield of
    for part in [of.item] if isinstance(of, Array) else [m for _, m in of.members] if isinstance(of, Record) else []:
        yield from leaves(part)


class Types:
    """The types of one case, with their definitions. Any bytes are a valid value of each."""

    def __init__(self, rng: random.Random, prefix: str) -> None:
        self.rng, self.prefix = rng, prefix
        self.lines: list[str] = []
        self.records: list[Record] = []
        self.constants: list[str] = []
        self.integers = [*INTEGERS, self.new_enum()]
        base = rng.choice(INTEGERS[2:])
        self.loose = Integer(f"{prefix}loose", base.bits, base.signed)
        self.lines.append(
            f"typedef {base.name} {self.loose.name} __attribute__((aligned({rng.choice([1, 2])}), may_alias));"
        )
        for _ in range(rng.randint(2, 4)):
            self.records.append(self.new_record())

    def new_enum(self) -> Integer:
        rng = self.rng
        low, high = rng.choice([0, 0, -1, -200, -(2**33)]), rng.choice([1, 100, 255, 40000, 2**31 - 2, 2**31, 2**40])
        is_packed = rng.random() < 0.3
        sizes = (8, 16, 32, 64) if is_packed else (32, 64)
        bits = next(b for b in sizes if low >= -(2 ** (b - 1)) and high + 1 < 2 ** (b - (low < 0)))
        self.constants = [f"{self.prefix}{name}" for name in ("LOW", "HIGH", "NEXT")]
        first, second, third = self.constants
        attribute = "__attribute__((packed)) " if is_packed else ""
        written = rng.choice([str, hex])(high)
        self.lines.append(f"enum {attribute}{self.prefix}e {{ {first} = {low}, {second} = {written}, {third} }};")
        return Integer(f"enum {self.prefix}e", bits, low < 0)

    def new_bit_field(self) -> Integer:
        rng = self.rng
        if rng.random() < 0.25:  # -funsigned-bitfields changes these, but not what they are promoted to
            base = rng.choice([BOOL, Integer("int", 32, True), Integer("short", 16, True), Integer("long", 64, True)])
            return Integer(base.name, base.bits, base.signed, rng.randint(1, min(base.bits, 31)))
        base = rng.choice(INTEGERS + INTEGERS[-2:])
        return Integer(
            base.name, base.bits, base.signed, rng.choice([rng.randint(1, base.bits)] * 5 + [min(base.bits, 32)])
        )

    def new_member_type(self) -> Type:
        rng = self.rng
        small = [record for record in self.records if weight(record) < 200]
        item: Type = rng.choice(small) if small and rng.random() < 0.35 else rng.choice([*self.integers, self.loose])
        if rng.random() < 0.35:
            item = Array(item, rng.choice([1, 2, 3, 5] + ([20, 70] if isinstance(item, Integer) else [])))
        return Array(item, 2) if rng.random() < 0.05 else item

    def new_record(self) -> Record:
        rng = self.rng
        record = Record(f"{self.prefix}t{len(self.records)}", rng.random() < 0.2)
        fields = []
        for k in range(rng.randint(1, 6)):
            member = self.new_bit_field() if rng.random() < 0.4 else self.new_member_type()
            record.members.append((f"m{k}", member))
            text = declaration(member, f"m{k}")
            if isinstance(member, Integer) and member.field_bits:
                text += f" : {member.field_bits}" + rng.choice([""] * 9 + [" __attribute__((packed))"])
            else:
                text += rng.choice(
                    [""] * 12 + [f" __attribute__(({a}))" for a in ("packed", "aligned(16)", "packed, aligned(2)")]
                )
            fields.append(text + ";")
            if not record.is_union and rng.random() < 0.1:
                fields.append(f"{rng.choice(INTEGERS).name} : {rng.choice([0, 3, 7])};")
        if any(leaf is self.loose for leaf in leaves(record)):
            fields.append("char beyond_registers[17];")  # Clang 14 loses bytes of such a member in registers
        attribute = rng.choice(
            [""] * 5 + [f"__attribute__(({a})) " for a in ("packed", "packed", "aligned(32)", "packed, aligned(4)")]
        )
        line = f"typedef {'union' if record.is_union else 'struct'} {attribute}{{ {' '.join(fields)} }} {record.name};"
        is_under_pragma = rng.random() < 0.2
        self.lines += (
            [f"#pragma pack(push, {rng.choice([1, 2, 4, 8])})", line, "#pragma pack(pop)"]
            if is_under_pragma
            else [line]
        )
        return record
