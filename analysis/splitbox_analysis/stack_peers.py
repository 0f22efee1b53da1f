"""The stack commands as a user would write them: in CuPy on a GPU, and in SciPy on a CPU.

    python -m splitbox_analysis.stack_peers COMMAND gpu|cpu REPEAT LENGTH...

They have the defaults of `splitbox bench`. Where there are several natural ways, the fastest is
reported. The watershed is scikit-image's on either device.
"""

from __future__ import annotations

import json
import resource
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

Way = Callable[[], Any]
Shape = tuple[int, ...]


@dataclass(frozen=True)
class Library:
    xp: Any
    ndimage: Any

    def noise(self, shape: Shape) -> Any:
        return self.xp.random.default_rng(1).random(shape, dtype=self.xp.float32)


def switchtime(library: Library, shape: Shape) -> list[Way]:
    xp, stack = library.xp, (library.noise(shape) * 65536).astype("u2")
    kernel = xp.array([1] * 5 + [-1] * 5, "f4")

    def by_convolution() -> Any:
        return library.ndimage.convolve1d(stack, kernel, axis=0, output="i4").argmin(0)

    def by_running_sums() -> Any:
        sums = xp.pad(stack, ((5, 5), (0, 0), (0, 0)), "symmetric").cumsum(0, dtype="i4")
        return (sums[10:] - 2 * sums[5:-5] + sums[:-10]).argmin(0)

    return [by_convolution, by_running_sums]


def sobel(library: Library, shape: Shape) -> list[Way]:
    xp, stack = library.xp, library.noise(shape)
    across = xp.array([[[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]]], "f4")
    kernels = across, xp.ascontiguousarray(across.transpose(0, 2, 1))

    def add_magnitudes(gx: Any, gy: Any) -> Any:
        return abs(gx) + abs(gy)

    add = xp.fuse(add_magnitudes) if hasattr(xp, "fuse") else add_magnitudes
    return [lambda: add(*(library.ndimage.correlate(stack, k, mode="nearest") for k in kernels))]


def smooth(library: Library, shape: Shape) -> list[Way]:
    stack = library.noise(shape)
    return [lambda: library.ndimage.gaussian_filter(stack, (0, 2, 2), mode="nearest")]


def shift(library: Library, shape: Shape) -> list[Way]:
    stack, move = library.noise(shape), library.ndimage.shift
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
    image = library.ndimage.gaussian_filter(library.noise(shape) * 2 - 1, 4, mode="nearest")
    flood = import_module("skimage.segmentation").watershed
    return [lambda: flood(image, connectivity=2)]


WAYS = {way.__name__: way for way in (switchtime, sobel, smooth, shift, patches, watershed)}


def median_ms(way: Way, repeat: int, finish: Callable[[], None]) -> float:
    seconds = []
    for _ in range(repeat):
        start = time.perf_counter()
        way()
        finish()
        seconds.append(time.perf_counter() - start)
    return 1e3 * statistics.median(seconds)


def main() -> None:
    command, device, repeat, *lengths = sys.argv[1:]
    shape = tuple(map(int, lengths))
    if device == "gpu" and command != "watershed":
        cupy = import_module("cupy")
        ways = WAYS[command](Library(cupy, import_module("cupyx.scipy.ndimage")), shape)
        # The first run compiles the kernels, and is an outlier.
        best = min(median_ms(way, 1 + int(repeat), cupy.cuda.Device().synchronize) for way in ways)
        peak = cupy.get_default_memory_pool().total_bytes()
    else:
        ways = WAYS[command](Library(import_module("numpy"), import_module("scipy.ndimage")), shape)
        best = min(median_ms(way, 1, lambda: None) for way in ways)
        peak = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(json.dumps({"median_ms": best, "peak_bytes": peak}))


if __name__ == "__main__":
    main()
