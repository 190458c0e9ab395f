"""frameworks.py LIBRARY numpy|torch: runs the Python example, and passes a framework's arrays through its binding."""

import contextlib
import ctypes
import io
import sys
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

EXIT_SKIPPED = 77
sys.path.append(str(Path(__file__).parents[3] / "examples" / "interop"))
example = import_module("sort_arrays")
impel = example.Impel(sys.argv[1])
impel.declare("impel_address", ctypes.c_void_p, example.Range)


def skip(reason: str) -> NoReturn:
    print(f"Skipped: {reason}")
    sys.exit(EXIT_SKIPPED)


def expect_refusal(array: Any, phrase: str) -> None:
    try:
        impel.sort(array)
    except example.ImpelError as error:
        assert phrase in str(error), f"{phrase!r} is not in: {error}"
    else:
        raise AssertionError(f"no refusal with {phrase!r}")


def check_example(demonstration: Any) -> None:
    with contextlib.redirect_stdout(io.StringIO()) as output:
        demonstration(impel)
    lists = [line.split(": ")[1] for line in output.getvalue().splitlines()]
    assert lists == ["[1, 3, 5, 7, 9]", "[5, 3, 7, 1, 9]"], lists


def check_numpy(numpy: Any) -> None:
    if numpy.lib.NumpyVersion(numpy.__version__) < "2.1.0":
        skip("the versioned struct needs NumPy 2.1.")
    check_example(example.with_numpy)
    generator = numpy.random.default_rng(1)
    for name in ("bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float16", "float32", "float64"):
        array = generator.integers(-1000, 1000, (50, 60)).astype(name)
        expected = numpy.sort(array, axis=None)
        assert impel.library.impel_address(impel.borrow(array)) == array.ctypes.data
        copy = numpy.from_dlpack(impel.sorted(array))
        assert copy.dtype == array.dtype and not copy.flags.owndata and (copy == expected).all(), name
        impel.sort(array[::-1, ::-1])
        assert (array.ravel()[::-1] == expected).all(), name

    assert numpy.from_dlpack(impel.sorted(numpy.zeros((3, 0)))).size == 0
    grid = numpy.zeros((4, 6))
    expect_refusal(grid.astype("complex64"), "complex numbers have no order")
    turned = numpy.arange(24.0).reshape(4, 6).T[::-1, 1:]
    impel.sort(turned)
    assert (numpy.diff(turned.ravel()) > 0).all()
    expect_refusal(numpy.broadcast_to(grid[0], (2, 6)), "const memory")
    grid.flags.writeable = False
    expect_refusal(grid, "const memory")


def check_torch(torch: Any) -> None:
    if not torch.cuda.is_available():
        skip("PyTorch finds no GPU.")
    check_example(example.with_torch)
    source = torch.randint(-(2**31), 2**31 - 1, (1 << 24,), dtype=torch.int32, device="cuda")
    expected = torch.sort(source).values
    assert torch.equal(torch.from_dlpack(impel.sorted(source)), expected)

    # The keys arrive late on another stream, behind a long product of matrices.
    keys, square = torch.zeros_like(source), torch.ones(8192, 8192, device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.mm(square, square)
        keys.copy_(source)
        impel.sort(keys)
    assert impel.library.impel_address(impel.borrow(keys)) == keys.data_ptr()
    assert torch.equal(keys, expected)

    pinned = source[:1000].cpu().pin_memory()
    impel.sort(pinned)
    assert torch.equal(pinned, torch.sort(source[:1000]).values.cpu())
    for half in (torch.float16, torch.bfloat16):
        normal = torch.randn(1 << 20, device="cuda").to(half)
        assert torch.equal(torch.from_dlpack(impel.sorted(normal)), torch.sort(normal).values)
    impel.sort(square.T)
    assert torch.equal(square.T.flatten(), torch.sort(square.flatten()).values)


try:
    framework = import_module(sys.argv[2])
except ImportError as missing:
    skip(str(missing))
{"numpy": check_numpy, "torch": check_torch}[sys.argv[2]](framework)
print(f"Passed with {sys.argv[2]} {framework.__version__}")
