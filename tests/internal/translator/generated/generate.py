#!/usr/bin/env python3
"""Prints a program of random, well-defined functions, which compares their results on the best place with native ones.

usage: generate.py FIRST_SEED COUNT [--wraps]

A function depends only on its seed. With --wraps, signed arithmetic overflows, so build the program with -fwrapv.
"""

import random
import sys

from c_types import BOOL, Array, Integer, Record, Type, Types, declaration, holds_union
from expressions import Expressions, Place

# Each kernel costs the emulator half a second, and a long one costs NVRTC more than its parts.
KERNELS, FEWEST_IN_A_KERNEL, MOST_IN_A_KERNEL = 8, 5, 40


def mixing(of: Type, text: str, depth: int = 0) -> str:
    """A statement that mixes every part of an object into the hash `h`."""
    if isinstance(of, Array):
        return f"for (int k{depth} = 0; k{depth} < {of.length}; k{depth}++) {mixing(of.item, f'{text}[k{depth}]', depth + 1)}"
    return f"h = {of.name}_hash(h, {text});" if isinstance(of, Record) else f"h = mix(h, {text});"


class Case:
    """One function, with its own types and helpers."""

    def __init__(self, seed: int, wraps: bool) -> None:
        self.rng = random.Random(seed)
        self.prefix = f"c{seed}_"
        self.types = Types(self.rng, self.prefix)
        self.pure = Expressions(self.rng, self.types, wraps)
        self.helpers: list[str] = []
        self.names = 0
        for record in self.types.records:
            members = record.members[:1] if record.is_union else record.members
            body = " ".join(mixing(member, f"v.{name}") for name, member in members)
            self.helpers.append(
                f"static uint64_t {record.name}_hash(uint64_t h, {record.name} v) {{ {body} return h; }}"
            )

    def new_name(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.names}"

    def initialiser(self, of: Type, is_constant: bool) -> str:
        rng = self.rng
        if isinstance(of, Integer):
            return (self.pure.constant() if is_constant else self.pure.value(1)).text
        if rng.random() < 0.15:
            return "{0}"
        if isinstance(of, Array):
            first = rng.randrange(of.length)
            last = rng.randrange(first, of.length)
            count = rng.choice([min(2, of.length), of.length if isinstance(of.item, Integer) else 1])
            items = [self.initialiser(of.item, is_constant or count > 5) for _ in range(count)]
            designated = [f"[{first} ... {last}] = {self.initialiser(of.item, True)}", f"[{last}] = {items[0]}"]
            return "{" + ", ".join(rng.choice([items, designated, designated[1:]])) + "}"
        members = of.members[: 1 if of.is_union else rng.randint(1, len(of.members))]
        if rng.random() < 0.5:
            return "{" + ", ".join(self.initialiser(member, is_constant) for _, member in members) + "}"
        chosen = rng.sample(members, rng.randint(1, len(members)))
        return "{" + ", ".join(f".{name} = {self.initialiser(member, is_constant)}" for name, member in chosen) + "}"

    def variable(self, of: Type) -> str:
        name = self.new_name("v")
        text = declaration(of, name)
        if of is not BOOL and self.rng.random() < 0.4:  # this shows where each member lies, in a union too
            line = f"{text}; scramble(&{name}, sizeof {name}, h); h = mix(h, sizeof {name} + 1000 * _Alignof(__typeof__({name})));"
            for _ in range(4 if holds_union(of) else 0):
                part = Place(name, of)
                while not isinstance(part.type, Integer):
                    part = self.pure.part(part)
                line += f" h = mix(h, {part.text});"
        elif isinstance(of, Record) and self.rng.random() < 0.3:
            line = f"static const {text}_table = {self.initialiser(of, True)}; {text} = {name}_table;"
        else:
            line = f"{text} = {self.initialiser(of, False)};"
        self.pure.variables.append(Place(name, of))
        return line

    def update(self) -> str:
        """An assignment or an increment, whose value is used."""
        rng, pure = self.rng, self.pure
        target = pure.place()
        old, value = target.value(), pure.value()
        sign = rng.choice(["", "", "+", "-", "*", "/", "%", "&", "|", "^", ">>", "<<", "++", "--"])
        if sign in ("++", "--") and pure.is_defined(old, "+", old):
            text = rng.choice([f"{target.text}{sign}", f"{sign}{target.text}"])
        elif sign == "<<" and pure.can_shift_left(old):
            text = f"{target.text} <<= {value.text} & 31"
        elif sign in ("", "<<", "++", "--"):
            text = f"{target.text} = {value.text}"
        else:
            text = f"{target.text} {sign}= {pure.right_operand(old, sign, value).text}"
        return f"h = mix(h, {rng.choice(['({})', '({}) < -1', '~({})', '(h, {}) >> 1', '~({{ {}; }})']).format(text)});"

    def record(self) -> Place:
        found = self.rng.choice([one for one in self.pure.variables if not isinstance(one.type, Integer)])
        while isinstance(found.type, Array):
            found = self.pure.part(found)
        inner = self.pure.part(found, initialised_only=True)
        while isinstance(inner.type, Array):
            inner = self.pure.part(inner)
        return inner if isinstance(inner.type, Record) else found

    def call_by_value(self) -> str:
        """The helper changes its parameter, or the caller's object through a pointer. Neither may change the other."""
        whole = self.rng.choice([one for one in self.pure.variables if isinstance(one.type, Record)])
        assert isinstance(whole.type, Record)
        name, kind = self.new_name(self.prefix + "pass"), whole.type.name
        changed = self.pure.leaf(Place(self.rng.choice(["copy", "(*same)"]), whole.type))
        self.helpers.append(
            f"static {kind} {name}({kind} copy, {kind} *same, uint64_t seed, uint64_t *h) {{ {changed.text} ^= seed | 1; "
            f"*h = {kind}_hash({kind}_hash(*h, copy), *same); return seed & 2 ? copy : *same; }}"
        )
        return f"{whole.text} = {name}({whole.text}, &{whole.text}, seed, &h);"

    def copy(self) -> str:
        target = self.record()
        assert isinstance(target.type, Record)
        kind, literal = target.type.name, self.initialiser(target.type, False)
        return f"{{ {kind} kept = {target.text}; {target.text} = ({kind}){literal}; h = {kind}_hash(h, kept); }}"

    def through_pointer(self) -> str:
        loose = self.types.loose.name
        whole = self.rng.choice([one for one in self.pure.variables if isinstance(one.type, Record)])
        assert isinstance(whole.type, Record)
        part = self.pure.leaf(Place("(*p)", whole.type)).text
        if self.rng.random() < 0.5:
            return f"{{ {whole.type.name} *p = &{whole.text}; {part} = {self.pure.value().text}; }}"
        return (
            f"{{ uint8_t raw[24]; scramble(raw, 24, h); {loose} *p = ({loose} *)(raw + 2 * (seed % 4)); "
            "p[1] ^= *p; h = mix(mix(h, p[1]), raw[9]); }"
        )

    def calls_with_effects(self) -> str:
        draw = "draw(&h)"
        arguments = [
            self.rng.choice([draw, draw, "h", f"three({draw}, h, {draw})", self.pure.value(1).text]) for _ in range(3)
        ]
        forms = [f"three({', '.join(arguments)})", f"h - {draw}", f"h ^ {draw}", f"{draw} - {draw}"]
        stores = f"{{ uint64_t two[2] = {{0}}; two[h & 1] = {draw}; h = mix(h, two[0]); }}"
        return self.rng.choice(
            [f"{{ const uint64_t drawn = {form}; h = mix(h, drawn); }}" for form in forms[:1] * 3 + forms] + [stores]
        )

    def switch(self, depth: int) -> str:
        ends = sorted(self.rng.sample(range(-128, 260), 6))
        labels = [f"case {ends[k]} ... {ends[k + 1]}" for k in (0, 2, 4)] + ["default"]
        self.rng.shuffle(labels)
        cases = " ".join(f"{label}: {self.statement(depth)}{self.rng.choice([' break;', ''])}" for label in labels)
        return f"switch (({self.rng.choice(['int8_t', 'uint8_t'])}){self.pure.value(1).text}) {{ {cases} }}"

    def statement(self, depth: int = 1) -> str:
        choice = self.rng.randrange(17 if depth > 0 else 14)
        if choice == 14:
            return f"if ({self.pure.value().text} & 1) {{ {self.statement(depth - 1)} }} else {{ {self.statement(depth - 1)} }}"
        if choice == 15:
            return (
                f"for (int round = 0; round < 3; round++) {{ {self.statement(depth - 1)} {self.statement(depth - 1)} }}"
            )
        if choice == 16:
            return self.switch(depth - 1)
        forms = [self.call_by_value, self.copy, self.through_pointer, self.calls_with_effects]
        if choice < len(forms):
            return forms[choice]()
        return f"h = mix(h, {self.pure.value(3).text});" if choice < 7 else self.update()

    def text(self) -> str:
        rng, records = self.rng, self.types.records
        kinds: list[Type] = [
            rng.choice(self.types.integers),
            rng.choice([BOOL, self.types.loose]),
            records[-1],
            rng.choice(records),
        ]
        body = [self.variable(kind) for kind in [*kinds, Array(rng.choice(records), 2)]]
        body += [self.statement() for _ in range(8)]
        body += [mixing(one.type, one.text) for one in self.pure.variables]
        head = f"static uint64_t {self.prefix}run(uint64_t seed) {{"
        return "\n".join(
            [
                *self.types.lines,
                *self.helpers,
                head,
                "  uint64_t h = seed;",
                *(f"  {line}" for line in body),
                "  return h;",
                "}",
            ]
        )


def main() -> None:
    first, count = int(sys.argv[1]), int(sys.argv[2])
    seeds = range(first, first + count)
    print('#include "compare.h"\nIMPEL_BEGIN_SHARED();')
    for seed in seeds:
        print(Case(seed, "--wraps" in sys.argv).text())
    print("IMPEL_END_SHARED();")
    size = min(max(FEWEST_IN_A_KERNEL, count // KERNELS), MOST_IN_A_KERNEL)
    groups = [seeds[k : k + size] for k in range(0, count, size)]
    for group in groups:
        cases = " ".join(f"case {k}: return c{seed}_run(mix(0, i));" for k, seed in enumerate(group))
        print(f"IMPEL_MAP(uint64_t, group_{group[0]}, (int64_t i), {{ switch (i / INPUTS) {{ {cases} }} return 0; }});")
    print("int main(void) {\n  int wrong = 0;")
    for group in groups:
        print(f"  wrong += count_wrong(group_{group[0]}, {group[0]}, {len(group)});")
    print(f'  printf("%d of {count} functions differ\\n", wrong);\n  return wrong > 0;\n}}')


if __name__ == "__main__":
    main()
