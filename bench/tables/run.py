"""Times the rows on tables beside their peers, and checks every result. docs/performance.md describes the method."""

import argparse
import ctypes
import importlib
import importlib.util
import os
import statistics
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import engines
import numpy as np

CSV_HEADING = "backend,case,log2n,ours_us,peer,peer_us,floor_us,thrust_us,scratch_bytes,length,threads,group"
KEY_COLUMNS = ["keys.key i4", "queries.key i4"]
STRING_COLUMNS = ["strings.bytes u1", "strings.offsets i8"]
QUERY_COLUMNS = [
    *("customers.key i4", "customers.segment u1", "orders.key i4", "orders.customer i4", "orders.day i4"),
    *("lines.order_key i4", "lines.ship_day i4", "lines.return_flag u1", "lines.status u1"),
    *("lines.quantity f8", "lines.price f8", "lines.discount f8", "lines.tax f8"),
]


class Problem(ctypes.Structure):
    """As in problem.h."""

    _fields_ = [
        ("inputs", ctypes.c_void_p * len(QUERY_COLUMNS)),
        ("lengths", ctypes.c_int64 * len(QUERY_COLUMNS)),
        ("out", ctypes.c_void_p * 2),
        ("count", ctypes.c_int64),
        ("answers", ctypes.c_double * 36),
        ("groups", ctypes.c_int64),
    ]


@dataclass
class Row:
    name: str
    gpu_log2n: int  # 0 leaves the row out
    cpu_log2n: int
    key_share: float = 0  # of the length
    hit_share: float = 0.5
    groups: int = 0

    @property
    def function(self) -> str:
        """What the modules and the engines call the row."""
        return self.name.rsplit("_", 1)[0] if self.groups or self.name.startswith("table_find") else self.name


ROWS = [
    Row("group_sum_100", 28, 24, groups=100),
    Row("group_sum_f32_100", 28, 0, groups=100),
    Row("group_sum_1e5", 28, 24, groups=10**5),
    Row("group_sum_1e5", 22, 0, groups=10**5),
    Row("group_sum_1e7", 28, 24, groups=10**7),
    Row("table_find_small", 28, 0, 1 / 256),
    Row("table_find_large", 28, 0, 1 / 2),
    Row("table_build", 27, 0, 1),
    Row("semi_join", 0, 23, 150000 / 2**23),
    Row("join_unsorted", 26, 24, 1 / 16, 1),
    Row("argsort_strings", 22, 22),
    Row("tpch_q1", 26, 23),
    Row("tpch_q3", 26, 23),
    Row("tpch_q6", 0, 23),
]
FEWEST_RUNS, MOST_RUNS, ROW_SECONDS = 5, 31, 0.3


class Bench:
    def __init__(self, folder: Path, on_gpu: bool, threads: int) -> None:
        self.on_gpu, self.threads, self.job = on_gpu, threads, Problem()
        self.impel = ctypes.CDLL(str(folder / "impel_tables.so"))
        peers = folder / ("peer_cuda_tables.so" if on_gpu else "peer_loop_tables.so")
        self.peers = ctypes.CDLL(str(peers)) if peers.exists() else None

    def array(self, address: int, length: int, kind: str) -> Any:
        """Shows memory to NumPy, or on a GPU to PyTorch."""
        interface = {"data": (address, False), "shape": (length,), "typestr": np.dtype(kind).str, "version": 3}
        if self.on_gpu:
            return importlib.import_module("torch").as_tensor(SimpleNamespace(__cuda_array_interface__=interface))
        return np.asarray(SimpleNamespace(__array_interface__=interface))

    def make_tables(self, row: Row, length: int) -> engines.Columns:
        keys = max(4, round(length * row.key_share))
        if row.groups:
            has_floats = row.function == "group_sum_f32"
            maker, sizes = "make_groups", [length, min(row.groups, length), has_floats]
            columns = ["rows.key i4", "rows.term f4" if has_floats else "rows.term i4"]
        elif row.key_share:
            maker, sizes, columns = ("make_keys", [keys, length, int(keys / row.hit_share)], KEY_COLUMNS)
        elif row.name == "argsort_strings":
            maker, sizes, columns = "make_strings", [length], STRING_COLUMNS
        else:
            maker, sizes, columns = "make_database", [length], QUERY_COLUMNS
        self.impel[maker](ctypes.byref(self.job), *map(ctypes.c_int64, sizes))
        tables: engines.Columns = {}
        for k, column in enumerate(columns):
            table, name, kind = column.replace(".", " ").split()
            tables.setdefault(table, {})[name] = self.array(self.job.inputs[k], self.job.lengths[k], kind)
        return tables

    def from_module(self, module: ctypes.CDLL, name: str) -> engines.Contender:
        job = ctypes.byref(self.job)

        def read(_: Any) -> list[Any]:
            if name.startswith("tpch"):
                return [np.array(self.job.answers[: self.job.count])]
            if name == "table_build":
                module.table_find(job)
            second = {"join_unsorted": ["i4"], "group_sum": ["i8"], "group_sum_f32": ["f4"]}.get(name, [])
            outputs = [self.array(out, self.job.count, kind) for out, kind in zip(self.job.out, ["i4", *second])]
            copies = [out.clone() if self.on_gpu else out.copy() for out in outputs]
            for out in outputs:
                out[:] = -2  # so that no contender finds the answer there
            if name.startswith("group_sum") and self.on_gpu:
                return [copy.cpu().numpy() for copy in copies]
            return engines.as_arrays(name, copies) if name in ("semi_join", "group_sum") else copies

        if name == "table_find":
            module.table_build(job)
        return lambda: module[name](job), read

    def contenders(self, row: Row, tables: engines.Columns) -> dict[str, engines.Contender]:
        name = row.function
        found = {"Impel": self.from_module(self.impel, name)}
        if self.peers and hasattr(self.peers, name):
            libraries = {"join_unsorted": "Thrust", "argsort_strings": "CUB" if self.on_gpu else "IPS4o"}
            if row.groups and self.on_gpu:
                libraries[name] = "CUB"
            found[libraries.get(name, "kernel" if self.on_gpu else "loop")] = self.from_module(self.peers, name)
        if self.on_gpu and name.startswith("tpch"):
            found["PyTorch"] = engines.pytorch(name, tables, self.threads)
        for title, engine in {} if self.on_gpu else {"DuckDB": engines.duckdb, "Polars": engines.polars}.items():
            if importlib.util.find_spec(title.lower()):
                found[title] = engine(name, tables, self.threads)
            else:
                print(f"{title} is not installed, so it is left out.", file=sys.stderr)
        return found


def agree(ours: Any, theirs: Any) -> bool:
    if len(ours) != len(theirs):
        return False
    tolerance = {"float64": 1e-9, "float32": 1e-4}.get(str(ours.dtype))
    return bool(np.allclose(ours, theirs, rtol=tolerance, atol=0) if tolerance else (ours == theirs).all())


def copy_on_gpu(column: Any) -> engines.Contender:
    """A copy of one column moves as many bytes as reading two does."""
    torch, target = importlib.import_module("torch"), column.clone()
    return lambda: (target.copy_(column), torch.cuda.synchronize()), list


def median_times(contenders: dict[str, engines.Contender], most_runs: int) -> dict[str, float]:
    """The contenders take turns, and each timed run follows an untimed one of its own. The times are in microseconds."""
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for run in range(most_runs):
        if run >= FEWEST_RUNS and sum(map(sum, times.values())) > ROW_SECONDS:
            break
        for name, (work, _) in contenders.items():
            work()
            start = time.perf_counter()
            work()
            times[name].append(time.perf_counter() - start)
    return {name: 1e6 * statistics.median(seconds) for name, seconds in times.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the modules were built, such as build/bench")
    parser.add_argument("backend", choices=["gpu", "cpu"])
    parser.add_argument("rows", nargs="*", help="by default, all")
    parser.add_argument("--log2n", type=int, help="run each row on 2^N elements")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--runs", type=int, default=MOST_RUNS, help="the most timed runs of each contender")
    parser.add_argument("--out", type=Path, help="also write the results as CSV")
    options = parser.parse_intermixed_args()
    on_gpu = options.backend == "gpu"
    os.environ.update(dict.fromkeys(["OMP_NUM_THREADS", "POLARS_MAX_THREADS"], str(options.threads)))
    os.environ["IMPEL_DEVICES"] = "" if on_gpu else "none"
    bench = Bench(options.folder.resolve(), on_gpu, options.threads)

    lines, failures = [CSV_HEADING], 0
    for row in ROWS:
        log2n = row.gpu_log2n if on_gpu else row.cpu_log2n
        if not log2n or (options.rows and row.name not in options.rows):
            continue
        log2n = options.log2n or log2n
        tables = bench.make_tables(row, 1 << log2n)
        contenders = bench.contenders(row, tables)
        ours, *theirs = (read(work()) for work, read in contenders.values())
        if not theirs or not all(agree(a, b) for result in theirs for a, b in zip(ours, result, strict=True)):
            print(f"{row.name}: {'the results differ' if theirs else 'no peer is there to check the result'}.")
            failures += 1
            continue
        if on_gpu and 0 < row.groups <= 100:  # the outputs are too short to count
            contenders["floor"] = copy_on_gpu(tables["rows"]["key"])
        times = median_times(contenders, options.runs)
        ours_us, floor = (times.pop("Impel"), f"{times.pop('floor'):.1f}" if "floor" in times else "")
        peer = min(times, key=times.__getitem__)
        peers = ", ".join(f"{name} {us:.0f}" for name, us in times.items()) + (floor and f", floor {floor}")
        print(f"{row.name:18} 2^{log2n}  {ours_us:9.0f} us  {times[peer] / ours_us:5.2f}x  {peers}", flush=True)
        figures = f"{ours_us:.1f},{peer},{times[peer]:.1f},{floor},,0"
        threads = "" if on_gpu else options.threads
        lines.append(f"{options.backend},{row.name},{log2n},{figures},{1 << log2n},{threads},tables")
    if options.out:
        options.out.write_text("\n".join(lines) + "\n")
    return int(failures > 0 or len(lines) == 1)


if __name__ == "__main__":
    sys.exit(main())
