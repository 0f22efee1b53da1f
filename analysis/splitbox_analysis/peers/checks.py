"""What the peers' results are checked with: direct sums on the host, in double precision."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

SAMPLES = 2000


def on_host(array: Any) -> Any:
    return array.get() if hasattr(array, "get") else np.asarray(array)


def relative_error(found: Any, right: Any) -> float:
    found, right = on_host(found), on_host(right)
    if found.shape != right.shape:
        return float("inf")
    return float(np.linalg.norm((found - right).ravel()) / np.linalg.norm(right.ravel()))


def worst(*errors: float) -> float:
    """Unlike max(), it keeps a NaN."""
    return float(np.max(errors))


def sample(shape: Sequence[int], count: int = SAMPLES) -> tuple[Any, ...]:
    """Random places in an array, as an index for each axis. The first and last are among them."""
    random = np.random.default_rng(2)
    return tuple(np.r_[0, length - 1, random.integers(length, size=count)] for length in shape)


def take(xp: Any, array: Any, places: Sequence[Any]) -> Any:
    """Elements of an array on either device, on the host."""
    return on_host(array[tuple(xp.asarray(index) for index in np.broadcast_arrays(*places))])


def windows(xp: Any, stack: Any, places: Sequence[Any], reach: int) -> Any:
    """The square of pixels round each place of a stack. Beyond an edge they repeat the edge."""
    frames, ys, xs = (index[:, None, None] for index in places)
    steps = np.arange(-reach, reach + 1)
    ys, xs = (
        (ys + steps[:, None]).clip(0, stack.shape[1] - 1),
        (xs + steps).clip(0, stack.shape[2] - 1),
    )
    return take(xp, stack, (frames, ys, xs)).astype("f8")


def some_indices(shape: Sequence[int]) -> list[Any]:
    """Three indices of modes along each axis, away from the longest and strongest waves."""
    return [np.array([1 + n // 5, n // 3, n - 1 - n // 7]).clip(1) for n in shape]


def modes_at(xp: Any, field: Any, indices: Sequence[Any]) -> Any:
    """The modes of a field at every combination of these indices, by the definition."""
    first, *others = (
        np.exp(-2j * np.pi * (np.outer(np.arange(length), index) % length) / length)
        for length, index in zip(field.shape, indices)
    )
    phases = [xp.asarray(matrix) for matrix in others]
    planes = []
    for plane in field:
        if plane.dtype.kind == "c":
            modes = plane.astype("c16") @ phases[-1]
        else:  # The cosines and the sines, as one real product.
            modes = (plane.astype("f8") @ phases[-1].view("f8")).view("c16")
        planes.append(phases[0].T @ modes if len(phases) == 2 else modes)
    return np.tensordot(first, on_host(xp.stack(planes)), (0, 0))


def waves_at(shape: Sequence[int], indices: Sequence[Any]) -> tuple[Any, ...]:
    """Their wave numbers, in radians a cell."""
    return np.ix_(*(2 * np.pi * np.fft.fftfreq(n)[index] for n, index in zip(shape, indices)))
