"""Runs each example beside a standard tool on seeded random input, compares their results, and prints their times."""

import argparse
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse
import scipy.sparse.csgraph
import scipy.spatial

random = np.random.default_rng(20)


@dataclass
class Run:
    output: str
    seconds: float
    log: str

    def own_seconds(self) -> float:
        """The time that the program reports for the part that matters."""
        return float(self.log.split()[0])


@dataclass
class Row:
    job: str
    seconds: float
    peer: str
    peer_seconds: float


def run(*command: object) -> Run:
    start = time.perf_counter()
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return Run(done.stdout, time.perf_counter() - start, done.stderr)


def write_text(path: Path, size: int) -> None:
    """Zipf's law over 200,000 words. Frequent ones are mostly short, but some long ones differ only at their end."""
    ranks = np.arange(1, 200_001)
    lengths = 1 + random.poisson(1.5 + np.log(ranks) / 2)
    words = [random.integers(97, 123, length, dtype=np.uint8).tobytes() for length in lengths]
    words[40:44] = [b"inconceivable", b"inconceivably", b"inconceivabl", b"inconceivableness"]
    spellings = np.array([[word + b" ", word.title() + b", ", word + b".\n"] for word in words], dtype=object)
    with path.open("wb") as file:
        while file.tell() < size:
            count = min(size // 5 + 1, 1 << 22)
            chosen = random.choice(len(words), count, p=1 / ranks / (1 / ranks).sum())
            file.write(b"".join(spellings[chosen, random.choice(3, count, p=[0.85, 0.07, 0.08])]))
        file.truncate(size)


def wordfreq(build: Path, folder: Path, full: bool) -> Row:
    text, size = folder / "text", 1 << 30 if full else 1 << 20
    write_text(text, size)
    ours = run(build / "examples/wordfreq", text)
    pipeline = "tr -cs A-Za-z '\\n' <\"$0\" | tr A-Z a-z | sort | uniq -c | sort -k1,1nr -k2 | head -20"
    peer = run("env", "LC_ALL=C", "sh", "-c", pipeline, text)
    assert ours.output == peer.output, ours.output + peer.output
    return Row(f"`wordfreq`, {size >> 20:,} MiB", ours.seconds, "`tr`, `sort` and `uniq -c`", peer.seconds)


def align(build: Path, folder: Path, full: bool) -> Row:
    length = 100_000 if full else 3_000
    first = random.choice(list("ACGT"), length)
    mutated = np.where(random.random(length) < 0.1, random.choice(list("ACGT"), length), first)
    second = np.repeat(mutated, random.choice(3, length, p=[0.02, 0.96, 0.02]))
    for name, bases in ("a", "".join(first)), ("b", "".join(second)):
        (folder / name).write_text(bases)
        (folder / f"{name}.fasta").write_text(f">{name}\n{bases}\n")
    ours = run(build / "examples/align", folder / "a.fasta", folder / "b.fasta")
    peer = run(build / "tests/docs/examples/plain_alignment", folder / "a", folder / "b")
    assert ours.output == peer.output, ours.output + peer.output
    return Row(f"`align`, {length:,} bases each", ours.seconds, "a plain dynamic program", peer.seconds)


def particles(build: Path, folder: Path, full: bool) -> Row:
    count, side = 2_000_000 if full else 100_000, 512
    ours = run(build / "examples/particles", count, folder / "picture.pgm")
    radius, even = 0.48 * side * np.sqrt((np.arange(count) + 0.5) / count), 2.399963229728653 * np.arange(count)
    angle = even + 0.35 * np.sin(2 * even - radius / 20)
    points = side / 2 + np.stack([radius * np.cos(angle), radius * np.sin(angle)], axis=1)

    start = time.perf_counter()
    first, second = scipy.spatial.KDTree(points).query_pairs(1, output_type="ndarray").T
    apart = points[first] - points[second]
    forces = apart.T * (1 - (apart**2).sum(axis=1))
    x, y = (np.bincount(first, force, count) - np.bincount(second, force, count) for force in forces)
    motion = np.bincount(points.astype(int) @ [1, side], np.hypot(x, y), side * side)
    seconds = time.perf_counter() - start

    assert ours.output == f"{len(first)} pairs of neighbours\n", ours.output
    header, pixels = (folder / "picture.pgm").read_bytes().split(b"\n", 1)
    assert header == b"P5 512 512 255"
    np.testing.assert_allclose(np.frombuffer(pixels, np.uint8), 255 * np.sqrt(motion / motion.max()), atol=1.001)
    return Row(f"`particles`, one step of {count:,}", ours.own_seconds(), "SciPy's k-d tree and NumPy", seconds)


def spmv(build: Path, folder: Path, full: bool) -> Row:
    size = 1_000_000 if full else 20_000
    entries = 20 * size
    rows = (size * random.random(entries) ** 3).astype(np.int32)  # from very long to empty
    columns = random.integers(0, size, entries, dtype=np.int32)
    matrix = scipy.sparse.csr_array((random.normal(size=entries), (rows, columns)), shape=(size, size))
    scipy.io.mmwrite(folder / "matrix.mtx", matrix)
    ours = run(build / "examples/spmv", folder / "matrix.mtx")
    x = 1 / np.arange(1, size + 1)
    np.testing.assert_allclose(np.array(ours.output.strip("[]\n").split(","), float), np.asarray(matrix @ x, float), atol=1e-12)
    start = time.perf_counter()
    _ = matrix @ x
    seconds = time.perf_counter() - start
    return Row(f"`spmv`, one product of {entries:,} entries", ours.own_seconds(), "SciPy's CSR product", seconds)


def heat(build: Path, folder: Path, full: bool) -> Row:
    side = 512 if full else 48
    ours = run(build / "examples/heat", side, folder / "heat.pgm")
    y, x = np.mgrid[:side, :side].astype(np.float32) / np.float32(side)
    pipes = np.array([[0.3, 0.3, 0.08], [0.72, 0.45, 0.05], [0.42, 0.75, 0.03]], np.float32)
    source = np.any([(x - a) ** 2 + (y - b) ** 2 < r * r for a, b, r in pipes], axis=0)[1:-1, 1:-1]
    now, sweeps, change = np.zeros((side, side), np.float32), 0, 1.0
    start = time.perf_counter()
    while change > np.float32(1e-5):
        inside = np.maximum(source, (now[1:-1, :-2] + now[1:-1, 2:] + now[:-2, 1:-1] + now[2:, 1:-1]) / 4)
        change, sweeps = np.abs(inside - now[1:-1, 1:-1]).max(), sweeps + 1
        now[1:-1, 1:-1] = inside
    seconds = time.perf_counter() - start
    assert ours.output == f"settled after {sweeps} sweeps\n", ours.output
    pixels = np.frombuffer((folder / "heat.pgm").read_bytes().split(b"\n", 1)[1], np.uint8)
    np.testing.assert_allclose(pixels, (30 + 225 * now - (16 * now).astype(int) % 2 * 30).ravel(), atol=1.001)
    return Row(f"`heat`, {sweeps:,} sweeps of {side} by {side}", ours.own_seconds(), "NumPy", seconds)


def graph(build: Path, folder: Path, full: bool) -> Row:
    size = 1_000_000 if full else 5_000
    ends = (size * random.random((2, 6 * size)) ** 3).astype(np.int32)
    edges = (scipy.sparse.csr_array((np.ones(6 * size), tuple(ends)), shape=(size, size)) > 0).astype(float)
    scipy.io.mmwrite(folder / "graph.mtx", edges)
    ours = run(build / "examples/graph", folder / "graph.mtx")
    start = time.perf_counter()
    depths = scipy.sparse.csgraph.dijkstra(edges, unweighted=True, indices=[0])[0]
    degrees, ranks, change = np.asarray(edges.sum(axis=1)), np.full(size, 1 / size), 1.0
    while change > 1e-10:
        flow = np.asarray(edges.T @ (ranks / np.maximum(degrees, 1))) + ranks[degrees == 0].sum() / size
        change, ranks = np.abs(0.15 / size + 0.85 * flow - ranks).sum(), 0.15 / size + 0.85 * flow
    seconds = time.perf_counter() - start
    lines = [f"level {k}: {count}" for k, count in enumerate(np.bincount(depths[np.isfinite(depths)].astype(int)))]
    lines += [f"vertex {v + 1}: {ranks[v]:.8f}" for v in np.argsort(-ranks)[:5]]
    assert ours.output.splitlines() == lines, ours.output
    return Row(f"`graph`, {edges.nnz:,} edges", ours.own_seconds(), "SciPy's search and products", seconds)


def main() -> None:
    jobs: dict[str, Callable[[Path, Path, bool], Row]] = {
        job.__name__: job for job in (wordfreq, align, particles, spmv, heat, graph)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("--full", action="store_true", help="use the sizes of the manual's table")
    parser.add_argument("--only", choices=list(jobs))
    options = parser.parse_args()
    print("| Job | Impel | Beside | Its time | Ratio |\n| --- | --: | --- | --: | --: |")
    for name in [options.only] if options.only else jobs:
        with tempfile.TemporaryDirectory() as folder:
            row = jobs[name](options.build, Path(folder), options.full)
        ratio = row.peer_seconds / row.seconds
        print(f"| {row.job} | {row.seconds:.3g} s | {row.peer} | {row.peer_seconds:.3g} s | {ratio:.1f} |", flush=True)


if __name__ == "__main__":
    main()
