"""Sorts a NumPy array on the CPU and a PyTorch tensor on the GPU, through Impel's exported functions and DLPack.

    python3 sort_arrays.py path/to/libimpel.so numpy torch
"""

import ctypes
import sys
from ctypes import POINTER, c_char_p, c_int, c_int32, c_uint64, c_void_p, py_object
from typing import Any

CAPSULE_NAME = b"dltensor_versioned"
DLPACK_CUDA = 2
LEGACY_DEFAULT_STREAM = 1
IMPEL_GIVE = 1


class Range(ctypes.Structure):
    """An impel_range: 792 private bytes."""

    _fields_ = (("words", c_uint64 * 99),)


class Place(ctypes.Structure):
    _fields_ = (("kind", c_int), ("device", c_int32))


capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))
new_capsule = ctypes.PYFUNCTYPE(py_object, c_void_p, c_char_p, c_void_p)(("PyCapsule_New", ctypes.pythonapi))


class ImpelError(Exception):
    pass


class Exported:
    """A tensor on its way to one from_dlpack, which calls its deleter when the new array dies."""

    def __init__(self, tensor: c_void_p, device: tuple[int, int]) -> None:
        self.capsule = new_capsule(tensor, CAPSULE_NAME, None)
        self.device = device

    def __dlpack__(self, **_: object) -> Any:
        return self.capsule

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.device


class Impel:
    def __init__(self, path: str) -> None:
        self.library = ctypes.CDLL(path)
        self.declare("impel_last_error", c_char_p)
        self.declare("impel_from_dlpack", Range, c_void_p)
        self.declare("impel_to_dlpack", c_int, POINTER(c_void_p), POINTER(Range), c_int, c_void_p)
        self.declare("impel_place_of", Place, Range)
        self.declare("impel_clone", Range, Place, POINTER(Range), c_void_p)
        self.declare("impel_sort", c_int, POINTER(Range), c_void_p)

    def declare(self, name: str, result: Any, *parameters: Any) -> None:
        function = getattr(self.library, name)
        function.restype, function.argtypes = result, parameters

    def check(self, status: int) -> None:
        if status != 0:
            raise ImpelError(self.library.impel_last_error().decode())

    def borrow(self, array: Any) -> Range:
        """A range over the array's own memory. It keeps the tensor alive."""
        # Impel's calls wait for the legacy default stream, so the producer is asked to order its work before that.
        on_gpu = array.__dlpack_device__()[0] == DLPACK_CUDA
        capsule = array.__dlpack__(max_version=(1, 0), stream=LEGACY_DEFAULT_STREAM if on_gpu else None)
        borrowed: Range = self.library.impel_from_dlpack(capsule_pointer(capsule, CAPSULE_NAME))
        borrowed.capsule = capsule
        return borrowed

    def sort(self, array: Any) -> None:
        """Sorts an array in place, wherever it lives."""
        self.check(self.library.impel_sort(self.borrow(array), None))

    def sorted(self, array: Any) -> Exported:
        """Sorts a copy in Impel's memory, and gives that memory away."""
        source = self.borrow(array)
        copy = self.library.impel_clone(self.library.impel_place_of(source), source, None)
        self.check(self.library.impel_sort(copy, None))
        tensor = c_void_p()
        self.check(self.library.impel_to_dlpack(tensor, copy, IMPEL_GIVE, None))
        return Exported(tensor, array.__dlpack_device__())


def with_numpy(impel: Impel) -> None:
    import numpy  # type: ignore[import-not-found, unused-ignore]

    array = numpy.array([5, 3, 9, 1, 7], dtype=numpy.int32)
    print("A sorted copy:", numpy.from_dlpack(impel.sorted(array)).tolist())
    impel.sort(array[::2])
    print("Every other element, sorted in place:", array.tolist())


def with_torch(impel: Impel) -> None:
    import torch  # type: ignore[import-not-found, unused-ignore]

    tensor = torch.tensor([5, 3, 9, 1, 7], dtype=torch.int32, device="cuda")
    print("A sorted copy:", torch.from_dlpack(impel.sorted(tensor)).tolist())
    impel.sort(tensor[::2])
    print("Every other element, sorted in place:", tensor.tolist())


if __name__ == "__main__":
    demonstrations = {"numpy": with_numpy, "torch": with_torch}
    if len(sys.argv) < 3 or not set(sys.argv[2:]) <= demonstrations.keys():
        sys.exit(__doc__)
    for framework in sys.argv[2:]:
        demonstrations[framework](Impel(sys.argv[1]))
