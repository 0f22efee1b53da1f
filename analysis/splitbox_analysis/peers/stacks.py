"""The commands for images as a user would write them, with the defaults of `splitbox bench`."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from splitbox_analysis.peers.library import Library, Shape, Way


def switchtime(library: Library, shape: Shape) -> list[Way]:
    xp, stack = library.xp, (library.noise(shape) * 65536).astype("u2")
    kernel = xp.array([1] * 5 + [-1] * 5, "f4")

    def by_convolution() -> Any:
        return library.scipy("ndimage").convolve1d(stack, kernel, axis=0, output="i4").argmin(0)

    def by_running_sums() -> Any:
        sums = xp.pad(stack, ((5, 5), (0, 0), (0, 0)), "symmetric").cumsum(0, dtype="i4")
        return (sums[10:] - 2 * sums[5:-5] + sums[:-10]).argmin(0)

    return [by_convolution, by_running_sums]


def sobel(library: Library, shape: Shape) -> list[Way]:
    xp, stack = library.xp, library.noise(shape)
    across = xp.array([[[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]]], "f4")
    kernels = across, xp.ascontiguousarray(across.transpose(0, 2, 1))

    def add_magnitudes(gx: Any, gy: Any) -> Any:
        return xp.abs(gx) + xp.abs(gy)

    add = library.fused(add_magnitudes)
    return [
        lambda: add(
            *(library.scipy("ndimage").correlate(stack, k, mode="nearest") for k in kernels)
        )
    ]


def smooth(library: Library, shape: Shape) -> list[Way]:
    stack = library.noise(shape)
    return [lambda: library.scipy("ndimage").gaussian_filter(stack, (0, 2, 2), mode="nearest")]


def shift(library: Library, shape: Shape) -> list[Way]:
    stack, move = library.noise(shape), library.scipy("ndimage").shift
    return [
        lambda: move(stack, (0, -2.7, 3.3), order=1, mode="nearest"),
        lambda: [move(frame, (-2.7, 3.3), order=1, mode="nearest") for frame in stack],
    ]


def patches(library: Library, shape: Shape) -> list[Way]:
    xp, image = library.xp, library.noise((*shape, 2)).view("c8")[..., 0]
    rows, columns, echoes = shape

    def by_strides() -> Any:
        result = xp.empty((rows, columns, 11, 11, echoes), "c8")
        result[:5] = result[-5:] = result[:, :5] = result[:, -5:] = -1 - 1j
        inner = result[5:-5, 5:-5]
        strides = image.strides[:2] + image.strides
        inner[...] = xp.lib.stride_tricks.as_strided(image, inner.shape, strides)
        return result

    return [by_strides]


def watershed(library: Library, shape: Shape) -> list[Way]:
    image = library.scipy("ndimage").gaussian_filter(
        library.noise(shape) * 2 - 1, 4, mode="nearest"
    )
    flood = import_module("skimage.segmentation").watershed
    return [lambda: flood(image, connectivity=2)]
