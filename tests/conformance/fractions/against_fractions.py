"""against_fractions.py PROGRAM host|device: checks the exact sums of sums_of_input.c against fractions, bit for bit."""

import itertools
import random
import struct
import subprocess
import sys
from fractions import Fraction
from typing import NamedTuple


class Format(NamedTuple):
    kind: int  # an impel_kind
    bits: int
    digits: int

    @property
    def sign(self) -> int:
        return 1 << (self.bits - 1)

    @property
    def unit(self) -> int:
        return 1 << (self.digits - 1)

    @property
    def infinity(self) -> int:
        return self.sign - self.unit

    def value(self, bits: int) -> Fraction:
        exponent, fraction = divmod(bits % self.sign, self.unit)
        whole = (fraction + self.unit) << (exponent - 1) if exponent else fraction
        bias = self.infinity // self.unit // 2
        return Fraction(-whole if bits & self.sign else whole, self.unit << (bias - 1))

    def nearest(self, exact: Fraction) -> int:
        """Finds it by bisection, since magnitudes ascend with their bits."""
        low, high = 0, self.infinity
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if self.value(middle) <= abs(exact) else (low, middle)
        best = min(low, high, key=lambda bits: (abs(self.value(bits) - abs(exact)), bits % 2))
        return best | (self.sign if exact < 0 else 0)

    def pack(self, numbers: list[int]) -> bytes:
        return b"".join(bits.to_bytes(self.bits // 8, sys.byteorder) for bits in numbers)


FLOAT, DOUBLE = Format(10, 32, 24), Format(11, 64, 53)
HALF, BRAIN = Format(15, 16, 11), Format(16, 16, 8)
PAIRS = [(FLOAT, FLOAT), (DOUBLE, DOUBLE), (DOUBLE, FLOAT), (HALF, HALF), (FLOAT, BRAIN)]


def true_sum(terms: list[int], source: Format, result: Format) -> int:
    special = {bits for bits in terms if bits % source.sign >= source.infinity}
    if special == {source.infinity}:
        return result.infinity
    if special == {source.sign | source.infinity}:
        return result.sign | result.infinity
    if special:
        return result.infinity | result.unit // 2
    if set(terms) == {source.sign}:
        return result.sign
    return result.nearest(sum(map(source.value, terms), Fraction(0)))


def hard_terms(draw: random.Random, form: Format) -> list[int]:
    """Some exponents or all, with mantissas that are random, or short enough for ties."""
    fields = form.infinity // form.unit
    span = min(fields, draw.choice([1, 3, 30, 60, 120, 500, fields]))
    first = draw.choice([0, fields - span, (fields - span) // 2, draw.randint(0, fields - span)])
    step = draw.choice([1, 1, form.unit // 2])
    terms = [
        draw.choice([0, form.sign]) + (first + draw.randrange(span)) * form.unit + draw.randrange(0, form.unit, step)
        for _ in range(draw.choice([0, 1, 2, 2, 3, 3, 5, 5, 40, 40, 70, 300, 2500]))
    ]
    if draw.random() < 0.6:
        terms += [bits ^ form.sign for bits in terms[draw.randrange(3) :]]
    if draw.random() < 0.15:
        terms += draw.choices([0, form.sign, form.infinity, form.sign | form.infinity, form.sign - 1], k=2)
    draw.shuffle(terms)
    return terms


def main() -> None:
    draw = random.Random(1)
    for source, result in PAIRS:
        segments = [hard_terms(draw, source) for _ in range(120)]
        header = [source.kind, result.kind, len(segments), 0, *itertools.accumulate(map(len, segments))]
        job = struct.pack(f"{len(header)}q", *header) + b"".join(map(source.pack, segments))
        sums = subprocess.run(sys.argv[1:], input=job, stdout=subprocess.PIPE, check=True).stdout
        size = result.bits // 8
        assert len(sums) == 2 * size * len(segments)
        for index, terms in enumerate(segments):
            wanted = result.pack([true_sum(terms, source, result)])
            for position in (index, len(segments) + index):
                got = sums[position * size : (position + 1) * size]
                assert got == wanted, f"{source} to {result}, sum {position}: got {got.hex()}, wanted {wanted.hex()}"


if __name__ == "__main__":
    main()
