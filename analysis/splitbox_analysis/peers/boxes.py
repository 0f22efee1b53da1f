"""The commands for boxes as a user would write them, with the defaults of `splitbox bench`.

What depends only on the shape is tabulated before the clock starts. scipy.fft keeps single
precision, and has one worker.
"""

from __future__ import annotations

import itertools
import math
from typing import Any

import numpy as np

from splitbox_analysis.peers.library import Library, Shape, Way

RATIO = 4


def wave_numbers(library: Library, shape: Shape) -> tuple[Any, ...]:
    """Of a real field's modes, in radians a cell, each along its own axis."""
    xp = library.xp
    cycles = [*map(np.fft.fftfreq, shape[:-1]), np.fft.rfftfreq(shape[-1])]
    return tuple(xp.asarray(2 * np.pi * k, "f4") for k in np.ix_(*cycles))


def squared(vector: tuple[Any, ...]) -> Any:
    return sum(part * part for part in vector)


def complex_fft(library: Library, shape: Shape) -> list[Way]:
    fft, field = library.scipy("fft"), library.noise((*shape, 2)).view("c8")[..., 0]
    return [lambda: fft.ifftn(fft.fftn(field, overwrite_x=True), overwrite_x=True)]


def real_fft(library: Library, shape: Shape) -> list[Way]:
    fft, field = library.scipy("fft"), library.noise(shape)
    return [lambda: fft.irfftn(fft.rfftn(field), shape, overwrite_x=True)]


def gaussian_filter(library: Library, shape: Shape) -> list[Way]:
    fft, field = library.scipy("fft"), library.noise(shape)
    gain = library.xp.exp(-squared(wave_numbers(library, shape)) / 2) / field.size

    def by_transforms() -> Any:
        modes = fft.rfftn(field)
        modes *= gain
        return fft.irfftn(modes, shape, norm="forward", overwrite_x=True)

    return [by_transforms]


def power(library: Library, shape: Shape) -> list[Way]:
    xp, field, k = library.xp, library.noise(shape), wave_numbers(library, shape)
    shells = xp.rint(xp.sqrt(squared(k)) * (max(shape) / (2 * math.pi))).astype("i8")
    # Most modes stand for their conjugates too.
    copies = xp.where(2 * xp.arange(k[-1].size) % shape[-1] == 0, 1, 2).astype("f4")
    counts = xp.bincount(shells.ravel(), xp.broadcast_to(copies, shells.shape).ravel())
    fft, kept = library.scipy("fft"), slice(1, max(shape) // 2 + 1)

    def by_counting() -> Any:
        modes = fft.rfftn(field)
        sums = xp.bincount(shells.ravel(), ((modes.real**2 + modes.imag**2) * copies).ravel())
        return sums[kept] / counts[kept] / field.size

    return [by_counting]


def displacement_modes(modes: Any, k: Any, k2: Any) -> Any:
    return modes * (1j * (k / k2))


def ics(library: Library, shape: Shape) -> list[Way]:
    """The five first-order fields, by five full transforms."""
    xp, fft, k = library.xp, library.scipy("fft"), wave_numbers(library, shape)
    k2 = xp.maximum(squared(k), 1 / max(shape) ** 2)
    amplitude, x = k2**-0.5 / math.prod(shape), xp.sqrt(k2) * (0.620350491 * RATIO)
    window = 3 * (xp.sin(x) - x * xp.cos(x)) / x**3
    random, displace = xp.random.default_rng(1), displacement_modes
    if library.on_gpu:
        displace = xp.ElementwiseKernel(
            "complex64 mode, float32 k, float32 k2",
            "complex64 result",
            "result = mode * complex<float>(0, k / k2)",
        )

    def field(modes: Any) -> Any:
        """Unscaled, and free to destroy the modes: either would cost CuPy a pass."""
        return fft.irfftn(modes, shape, (0, 1, 2), norm="forward", overwrite_x=True)

    def sampled(modes: Any) -> Any:
        return field(modes)[::RATIO, ::RATIO, ::RATIO].copy()

    def by_full_transforms() -> Any:
        modes = random.standard_normal((*k2.shape, 2), dtype=xp.float32).view("c8")[..., 0]
        modes *= amplitude
        smoothed = modes * window
        moves = [sampled(displace(smoothed, part, k2)) for part in k]
        coarse = sampled(smoothed)
        del smoothed
        return [field(modes), coarse, *moves]

    return [by_full_transforms]


def deposit(masses: Any, moves: Any) -> Any:
    """Cloud-in-cell, a few planes at a time. The three moves are in cells of their own grid."""
    grid = moves.shape[1:]
    total = np.zeros(math.prod(grid))
    for first in range(0, len(masses), RATIO):
        slab = masses[first : first + RATIO]
        indices = np.ix_(first + np.arange(len(slab)), *map(np.arange, slab.shape[1:]))
        nearest = tuple((i + RATIO // 2) // RATIO % n for i, n in zip(indices, grid))
        sides = []
        for axis, length in enumerate(grid):
            place = indices[axis].astype("f4") / RATIO + moves[axis][nearest]
            below, stride = np.floor(place), math.prod(grid[axis + 1 :])
            cell, share = below.astype("i4"), place - below
            sides.append(
                [(cell % length * stride, 1 - share), ((cell + 1) % length * stride, share)]
            )
        for (x, wx), (y, wy) in itertools.product(*sides[:2]):
            row, weight = x + y, slab * wx * wy
            for z, wz in sides[2]:
                total += np.bincount((row + z).ravel(), (weight * wz).ravel(), total.size)
    return total.reshape(grid)


def perturb(library: Library, shape: Shape) -> list[Way]:
    fft, grid = library.scipy("fft"), tuple(length // RATIO for length in shape)
    contrast, displacements = library.noise(shape), library.noise((3, *grid)) - 0.5
    k = wave_numbers(library, grid)
    k2 = np.maximum(squared(k), 1 / max(grid) ** 2)

    def by_counting() -> Any:
        density = deposit(1 + 0.004 * contrast, 2 * displacements).astype("f4") / RATIO**3 - 1
        return density, fft.irfftn(displacement_modes(fft.rfftn(density), k[2], k2), grid)

    return [by_counting]
