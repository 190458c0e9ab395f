"""Runs the GPU's rows on grids with PyTorch as a further peer: with_pytorch.py FOLDER [OPTION]... [ROW]...

FOLDER is where the benchmark was built. Its C code makes the inputs, checks the results and takes the times.
"""

import ctypes
import functools
import importlib
import os
import sys
import traceback
import warnings
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

torch = importlib.import_module("torch")

# As in problem.h.
ROW_LENGTH, SWEEPS, RANK_STEPS, EDGES_FOR_A_VERTEX, SOFTENING, DAMPING = 16, 10, 10, 16, 0.01, 0.85


class Problem(ctypes.Structure):
    _fields_ = [
        *((name, ctypes.c_int64) for name in ("length", "side")),
        *((name, ctypes.c_void_p) for name in ("source", "out", "spare")),
        ("residual", ctypes.c_float),
        *((name, ctypes.c_void_p) for name in ("starts", "targets")),
    ]


Run = ctypes.CFUNCTYPE(None, ctypes.POINTER(Problem))


class Contender(ctypes.Structure):
    _fields_ = [("row", ctypes.c_char_p), ("name", ctypes.c_char_p), ("run", Run)]


@functools.cache
def tensor(address: int, *shape: int, kind: str = "<f4") -> Any:
    interface = {"data": (address, False), "shape": shape, "typestr": kind, "version": 3}
    return torch.as_tensor(SimpleNamespace(__cuda_array_interface__=interface))


@functools.cache
def compiled(function: Callable[..., Any]) -> Any:
    return torch.compile(function, dynamic=False)


def square(address: int, job: Problem) -> Any:
    return tensor(address, job.side, job.side)


def column_sums(job: Problem) -> None:
    torch.sum(square(job.source, job), 0, out=tensor(job.out, job.side))


def row_sums_16(job: Problem) -> None:
    rows = job.length // ROW_LENGTH
    torch.sum(tensor(job.source, rows, ROW_LENGTH), 1, out=tensor(job.out, rows))


def column_scan(job: Problem) -> None:
    torch.cumsum(square(job.source, job), 0, out=square(job.out, job))


def transpose(job: Problem) -> None:
    square(job.out, job).copy_(square(job.source, job).T)


def sweep(inside: Any, old: Any) -> Any:
    mean = (old[1:-1, :-2] + old[1:-1, 2:] + old[:-2, 1:-1] + old[2:, 1:-1]) / 4
    inside.copy_(mean)
    return (mean - old[1:-1, 1:-1]).abs().max()


def jacobi(job: Problem) -> None:
    old = square(job.source, job)
    for turn in range(SWEEPS):
        new = square(job.out if turn % 2 else job.spare, job)
        job.residual = compiled(sweep)(new[1:-1, 1:-1], old).item()
        old = new


def seven_points(inside: Any, u: Any) -> None:
    m = slice(1, -1)
    around = u[m, m, :-2] + u[m, m, 2:] + u[m, :-2, m] + u[m, 2:, m] + u[:-2, m, m] + u[2:, m, m]
    inside.copy_(0.4 * u[m, m, m] + 0.1 * around)


def stencil_3d(job: Problem) -> None:
    u, v = (tensor(address, job.side, job.side, job.side) for address in (job.source, job.out))
    compiled(seven_points)(v[1:-1, 1:-1, 1:-1], u)


def attraction(x: Any, y: Any, z: Any, mass: Any) -> Any:
    dx, dy, dz = x - x[:, None], y - y[:, None], z - z[:, None]
    weight = mass * torch.rsqrt(dx * dx + dy * dy + dz * dz + SOFTENING) ** 3
    return (dx * weight).sum(1), (dy * weight).sum(1), (dz * weight).sum(1)


def nbody(job: Problem) -> None:
    torch.stack(compiled(attraction)(*tensor(job.source, 4, job.length)), out=tensor(job.out, 3, job.length))


def graph(job: Problem) -> tuple[Any, Any]:
    edges = job.length * EDGES_FOR_A_VERTEX
    return tensor(job.starts, job.length + 1, kind="<i4"), tensor(job.targets, edges, kind="<i4")


def bfs(job: Problem) -> None:
    starts, targets = graph(job)
    depth = tensor(job.out, job.length, kind="<i4").fill_(-1)
    depth[0] = level = 0
    while len(frontier := (depth == level).nonzero()[:, 0]):
        level += 1
        degrees = starts[frontier + 1] - starts[frontier]
        shifts = torch.repeat_interleave(starts[frontier + 1] - degrees.cumsum(0, dtype=torch.int32), degrees)
        reached = targets[shifts + torch.arange(len(shifts), dtype=torch.int32, device="cuda")]
        depth[reached[depth[reached] < 0]] = level


@functools.cache
def adjacency(starts: Any, targets: Any) -> Any:
    """It is made in the first run, which is not timed."""
    warnings.filterwarnings("ignore", "Sparse")
    return torch.sparse_csr_tensor(starts, targets, torch.ones(len(targets), device="cuda"), (len(starts) - 1,) * 2)


def pagerank(job: Problem) -> None:
    starts, targets = graph(job)
    sums, degrees = tensor(job.out, job.length), starts.diff().clamp(min=1).float()
    for step in range(RANK_STEPS):
        torch.mv(adjacency(starts, targets), (1 - DAMPING + DAMPING * sums if step else 1) / degrees, out=sums)


def contender(row: Callable[[Problem], None]) -> Contender:
    def run(job: Any) -> None:
        try:
            row(job.contents)
            torch.cuda.synchronize()
        except Exception:  # noqa: BLE001 - ctypes would swallow it
            traceback.print_exc()
            os._exit(1)

    return Contender(row.__name__.encode(), b"PyTorch", Run(run))


def main(folder: str, *options: str) -> int:
    rows = [column_sums, row_sums_16, column_scan, transpose, jacobi, stencil_3d, nbody, bfs, pagerank]
    peers = (Contender * (len(rows) + 1))(*map(contender, rows))
    words = [word.encode() for word in (sys.argv[0], "gpu", *options)]
    module = ctypes.CDLL(str(Path(folder).resolve() / "impel_grids.so"))
    return int(module.run_rows(len(words), (ctypes.c_char_p * len(words))(*words), peers))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 1 else __doc__)
