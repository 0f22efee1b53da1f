"""One rank's part of the field or the spectrum, as Python sees it and as the library does."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from splitbox._arrays import Array, ArrayLibrary, Buffer, Form, Shape, describe
from splitbox._errors import ArgumentError
from splitbox._library import CRegion


@dataclass(frozen=True, eq=False)
class Region:
    """A part that the caller has chosen: `slices` says where it lies in the whole array.

    Its arrays will have the strides of `like`, which may be the inside of an array with ghost
    cells. Without `like`, they are in C order and have no gaps.
    """

    slices: Sequence[slice]
    like: Array = None


def bounds_of(part: slice, length: int, name: str) -> range:
    """Unlike NumPy, this does not cut a slice down to the array, which would hide a mistake."""
    if not isinstance(part, slice) or part.step not in (None, 1):
        raise ArgumentError(f"the region of the {name} needs slices without a step, not {part!r}")
    if any(end is not None and abs(end) > length for end in (part.start, part.stop)):
        raise ArgumentError(f"the region of the {name} reaches outside the array: {part}")
    return range(length)[part]


def encode_region(
    given: Region | Sequence[slice], name: str, dtype: np.dtype[Any], shape: Shape, batch: Shape
) -> CRegion:
    """`batch` is the length of the leading axis, or is empty."""
    region = given if isinstance(given, Region) else Region(given)
    slices = (region.slices,) if isinstance(region.slices, slice) else tuple(region.slices)
    if batch and len(slices) == len(shape) + 1 and slices[0] in (slice(None), slice(0, *batch)):
        slices = slices[1:]
    if len(slices) != len(shape):
        raise ArgumentError(f"the region of the {name} needs {len(shape)} slices, one an axis")
    bounds = [bounds_of(part, length, name) for part, length in zip(slices, shape)]
    counts = tuple(map(len, bounds))
    encoded = CRegion(first=tuple(axis.start for axis in bounds), count=counts)
    if region.like is None:
        return encoded

    form = describe(region.like, f"`like` of the {name}").form
    if (form.dtype, form.shape) != (dtype, batch + counts):
        raise ArgumentError(
            f"`like` of the {name} must be {dtype} of shape {batch + counts}, and is {form.dtype} "
            f"of shape {form.shape}"
        )
    if form.is_empty:
        return encoded
    # The stride of an axis of length 1 means nothing, and libraries give it any value.
    strides = [n if count > 1 else dtype.itemsize for count, n in zip(form.shape, form.strides)]
    if any(n <= 0 or n % dtype.itemsize for n in strides):
        raise ArgumentError(f"the strides of the {name} must be positive numbers of elements")
    encoded.stride = tuple(n // dtype.itemsize for n in strides[len(batch) :])
    if batch > (1,):
        encoded.bytes = batch[0] * strides[0]
    return encoded


@dataclass(frozen=True)
class Layout:
    """What the plan expects of the field or the spectrum on this rank."""

    name: str
    device: str
    slices: tuple[slice, ...]
    form: Form
    size: int  # The bytes to allocate.
    is_callers: bool

    def empty(self, library: ArrayLibrary) -> Array:
        return library.view(library.allocate(self.size), self.form)

    def accept(self, array: Array) -> Buffer:
        """Refuses an array that not even a copy would make fit."""
        buffer = describe(array, f"the {self.name}")
        for quality, found, wanted in (
            ("be on the", buffer.device, self.device),
            ("have the dtype", buffer.form.dtype, self.form.dtype),
            ("have the shape", buffer.form.shape, self.form.shape),
        ):
            if found != wanted:
                raise ArgumentError(f"the {self.name} must {quality} {wanted}, not {found}")
        return buffer

    def obstacle(self, buffer: Buffer) -> str | None:
        """Why the library cannot use this memory as it is."""
        if self.form.is_empty:
            return None
        if not buffer.form.steps_like(self.form):
            return f"must have the strides {self.form.strides} in bytes, not {buffer.form.strides}"
        is_paired = self.form.dtype.kind == "f" and not self.is_callers
        alignment = self.form.dtype.itemsize * (2 if is_paired else 1)
        if buffer.address % alignment:
            return f"must be aligned to {alignment} bytes"
        return None if buffer.is_literal else "must not be a lazily conjugated or negated tensor"

    def accept_for_writing(self, array: Array) -> Buffer:
        buffer = self.accept(array)
        if obstacle := self.obstacle(buffer) if buffer.is_writable else "must not be read-only":
            raise ArgumentError(f"the {self.name} is written to, so it {obstacle}")
        return buffer


def decode_region(
    region: CRegion, asked: CRegion | None, dtype: np.dtype[Any], dims: int, batch: Shape
) -> tuple[tuple[slice, ...], Form]:
    """The library forgets the other sides of an empty region, so those come from `asked`."""
    place = region if asked is None else asked
    firsts, counts = (0,) * len(batch) + tuple(place.first), batch + tuple(place.count[:dims])
    strides = [region.bytes // count for count in batch]
    strides += [stride * dtype.itemsize for stride in region.stride[:dims]]
    slices = tuple(slice(first, first + count) for first, count in zip(firsts, counts))
    return slices, Form(dtype, counts, tuple(strides))
