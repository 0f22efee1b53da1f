"""What a transform needs to know of the arrays of NumPy, CuPy, PyTorch and other DLPack libraries.

CuPy and PyTorch are imported only by a program that uses them.
"""

from __future__ import annotations

import ctypes
import importlib
import sys
from abc import ABC, abstractmethod
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from splitbox._errors import ArgumentError

Array = Any
Shape = tuple[int, ...]

DLPACK_DEVICES = {1: "cpu", 2: "gpu", 3: "cpu", 13: "gpu"}  # The last two are pinned and managed.
DLPACK_READ_ONLY, DLPACK_IS_COPIED = 1, 2
CUPY_GRAIN = 512  # Its memory pool rounds sizes up to this.


class Form(NamedTuple):
    """How the elements of an array lie in memory. The strides are in bytes."""

    dtype: np.dtype[Any]
    shape: Shape
    strides: Shape

    @property
    def is_empty(self) -> bool:
        return 0 in self.shape

    @property
    def reach(self) -> tuple[int, int]:
        """The lowest byte, and the one after the highest, counted from the first element."""
        steps = [(count - 1) * stride for count, stride in zip(self.shape, self.strides)]
        low = sum(step for step in steps if step < 0)
        return low, sum(steps) - low + self.dtype.itemsize

    def steps_like(self, other: Form) -> bool:
        pairs = zip(self.shape, self.strides, other.strides)
        return self.is_empty or all(count == 1 or mine == theirs for count, mine, theirs in pairs)

    def dense_bytes(self) -> int | None:
        """Its size, if it is in C order and has no gaps."""
        size = self.dtype.itemsize
        for count, stride in zip(reversed(self.shape), reversed(self.strides)):
            if count > 1 and stride != size:
                return None
            size *= count
        return size


@dataclass
class Buffer:
    """An array, with what is known of its memory."""

    array: Array
    library: ArrayLibrary
    device: str
    address: int
    form: Form
    is_writable: bool = True
    is_literal: bool = True  # PyTorch can keep a conjugation or a sign as a flag.
    is_foreign: bool = False  # It has come through DLPack, from a library with unknown streams.

    def overlaps(self, other: Buffer) -> bool:
        if self.form.is_empty or other.form.is_empty:
            return False
        (low, high), (other_low, other_high) = self.form.reach, other.form.reach
        if not low - other_high < other.address - self.address < high - other_low:
            return False
        return bool(np.shares_memory(self._outline(), other._outline()))

    def _outline(self) -> Array:
        """A NumPy array at the same addresses, which may be a GPU's and must not be read."""
        interface = {"version": 3, "data": (self.address, True), "typestr": self.form.dtype.str}
        interface |= {"shape": self.form.shape, "strides": self.form.strides}
        return np.asarray(SimpleNamespace(__array_interface__=interface))


class ArrayLibrary(ABC):
    """One library's arrays on one device."""

    @abstractmethod
    def describe(self, array: Array) -> Buffer: ...

    @abstractmethod
    def allocate(self, size: int) -> Array:
        """So many bytes."""

    @abstractmethod
    def view(self, array: Array, form: Form) -> Array:
        """Another array that starts at the same address. The memory must be large enough."""

    @abstractmethod
    def has_allocation(self, array: Array, size: int) -> bool:
        """Whether the array starts an allocation of exactly so many bytes."""

    @abstractmethod
    def from_numpy(self, array: Array) -> Array: ...

    def copy(self, source: Array, target: Array) -> None:
        target[...] = source

    def stream(self) -> int | None:
        """The current cudaStream_t."""
        return None

    def note_change(self, array: Array) -> None:
        """Tells the library that the array has been written to behind its back."""
        return


class NumPy(ArrayLibrary):
    def describe(self, array: Array) -> Buffer:
        form = Form(array.dtype, array.shape, array.strides)
        return Buffer(array, self, "cpu", array.ctypes.data, form, array.flags.writeable)

    def allocate(self, size: int) -> Array:
        return np.empty(size, np.uint8)

    def view(self, array: Array, form: Form) -> Array:
        owner = self._owner(array)
        return np.ndarray(form.shape, form.dtype, owner, strides=form.strides)

    def has_allocation(self, array: Array, size: int) -> bool:
        owner = self._owner(array)
        return bool(owner.flags.c_contiguous and owner.nbytes == size)

    def from_numpy(self, array: Array) -> Array:
        return array

    @staticmethod
    def _owner(array: Array) -> Array:
        """The widest array without gaps that starts where this one does and holds it."""
        owner, base = array, array.base
        while isinstance(base, np.ndarray):
            if base.flags.c_contiguous and base.ctypes.data == array.ctypes.data:
                owner = base
            base = base.base
        return owner


class CuPy(ArrayLibrary):
    def __init__(self, device: Any = None) -> None:
        self.cupy = importlib.import_module("cupy")
        self.device_id = (self.cupy.cuda.Device() if device is None else device).id

    def describe(self, array: Array) -> Buffer:
        form = Form(array.dtype, array.shape, array.strides)
        return Buffer(array, self, "gpu", array.data.ptr, form)

    def allocate(self, size: int) -> Array:
        with self.cupy.cuda.Device(self.device_id):
            return self.cupy.empty(size, np.uint8)

    def view(self, array: Array, form: Form) -> Array:
        strides = None if form.is_empty else form.strides
        return self.cupy.ndarray(form.shape, form.dtype, memptr=array.data, strides=strides)

    def has_allocation(self, array: Array, size: int) -> bool:
        memory = array.data.mem
        return (
            memory.ptr == array.data.ptr
            and memory.size in (size, size + -size % CUPY_GRAIN)
            and (array.base is None or array.base.nbytes <= size)
            and type(memory).__name__ != "DLPackMemory"  # This does not know its size.
        )

    def from_numpy(self, array: Array) -> Array:
        with self.cupy.cuda.Device(self.device_id):
            return self.cupy.asarray(array)

    def copy(self, source: Array, target: Array) -> None:
        with self.cupy.cuda.Device(self.device_id):
            target[...] = source

    def stream(self) -> int | None:
        with self.cupy.cuda.Device(self.device_id):
            return int(self.cupy.cuda.get_current_stream().ptr)


class PyTorch(ArrayLibrary):
    def __init__(self, device: Any) -> None:
        self.torch, self.device = importlib.import_module("torch"), device

    def describe(self, array: Array) -> Buffer:
        if array.requires_grad and self.torch.is_grad_enabled():
            raise ArgumentError("a transform records no gradient, so give it tensor.detach()")
        dtype = dtype_of(array.dtype)
        form = Form(dtype, tuple(array.shape), tuple(n * dtype.itemsize for n in array.stride()))
        device = {"cuda": "gpu"}.get(self.device.type, self.device.type)
        # The data_ptr() of an empty tensor is 0, even if it has memory for a transform in place.
        address = array.untyped_storage().data_ptr() + array.storage_offset() * dtype.itemsize
        is_literal = not (array.is_conj() or array.is_neg())
        return Buffer(array, self, device, address, form, is_literal=is_literal)

    def allocate(self, size: int) -> Array:
        return self.torch.empty(size, dtype=self.torch.uint8, device=self.device)

    def view(self, array: Array, form: Form) -> Array:
        size = form.dtype.itemsize
        view = self.torch.empty(0, dtype=getattr(self.torch, form.dtype.name), device=self.device)
        offset = array.storage_offset() * array.element_size() // size
        return view.set_(
            array.untyped_storage(), offset, form.shape, [n // size for n in form.strides]
        )

    def has_allocation(self, array: Array, size: int) -> bool:
        return bool(array.storage_offset() == 0 and array.untyped_storage().nbytes() == size)

    def from_numpy(self, array: Array) -> Array:
        return self.torch.tensor(array, device=self.device)

    def stream(self) -> int | None:
        if self.device.type != "cuda":
            return None
        return int(self.torch.cuda.current_stream(self.device).cuda_stream)

    def note_change(self, array: Array) -> None:
        # Autograd then refuses a gradient that needed the old values.
        if not array.is_inference():
            self.torch.autograd.graph.increment_version(array)


def dtype_of(name: Any) -> np.dtype[Any]:
    """Takes PyTorch's types too."""
    dtype: np.dtype[Any] = np.dtype(str(name)[6:] if str(name).startswith("torch.") else name)
    return dtype


def library_for(device: str) -> ArrayLibrary:
    return CuPy() if device == "gpu" else NumPy()


def is_exported_for_writing(array: Array) -> bool:
    """Only DLPack 1.0 can say so. CuPy does not look, and NumPy only in recent versions."""
    try:
        capsule = array.__dlpack__(max_version=(1, 0))
        signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        open_capsule = signature(("PyCapsule_GetPointer", ctypes.pythonapi))
        tensor = open_capsule(capsule, b"dltensor_versioned")
    except (TypeError, ValueError):
        return False
    # The flags follow a version of 8 bytes and two pointers.
    flags = ctypes.c_uint64.from_address(tensor + 8 + 2 * ctypes.sizeof(ctypes.c_void_p)).value
    return not flags & (DLPACK_READ_ONLY | DLPACK_IS_COPIED)


def describe(array: Array, name: str) -> Buffer:
    if isinstance(array, np.ndarray):
        return NumPy().describe(array)
    if (cupy := sys.modules.get("cupy")) and isinstance(array, cupy.ndarray):
        return CuPy(array.device if array.data.ptr else None).describe(array)
    if (torch := sys.modules.get("torch")) and isinstance(array, torch.Tensor):
        return PyTorch(array.device).describe(array)
    if not hasattr(array, "__dlpack_device__"):
        raise ArgumentError(f"{name} must be an array, and is of type {type(array).__name__}")

    device = DLPACK_DEVICES.get(array.__dlpack_device__()[0])
    if device is None:
        raise ArgumentError(f"{name} is neither in host memory nor on a CUDA device")
    module = importlib.import_module("cupy" if device == "gpu" else "numpy")
    buffer = describe(module.from_dlpack(array), name)
    buffer.is_writable, buffer.is_foreign = is_exported_for_writing(array), True
    return buffer
