"""dic, blur and deblur as a user would write them, with the defaults of `splitbox bench`."""

from __future__ import annotations

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from splitbox_analysis.peers.library import Library, Shape, Way

NODES, TAPS = 8, 31
# Which lengths are the fastest to pad to depends on the library.
ODD_FACTORS = (1, 3), (1, 3, 5), (1, 3, 5, 7, 9, 21, 27, 81)
LEVELS, MOST_STEPS, TOLERANCE = 5, 30, 0.01
TOO_COARSE = f"OpenCV's ECC has not come within {TOLERANCE} pixels"
REACH, STEP, MARGIN = 15, 5, 3


class Speckle:
    """A reference and a moved frame, and OpenCV's ECC between them."""

    def __init__(self, library: Library, rows: int, columns: int) -> None:
        self.cv2, ndimage = import_module("cv2"), library.scipy("ndimage")
        self.cv2.setNumThreads(1)
        centre = np.array([columns - 1, rows - 1]) / 2
        self.right = np.c_[1.01 * np.eye(2), (3.3, -2.7) - 0.01 * centre]
        self.reference = ndimage.gaussian_filter(library.noise((rows, columns)) - 0.5, 1.5)
        offset = -self.right[::-1, 2] / 1.01
        self.frame = ndimage.affine_transform(self.reference, [1 / 1.01] * 2, offset)
        self.references = self.pyramid(self.reference)
        corners = np.array([[0, 0, columns, columns], [0, rows, 0, rows], [1, 1, 1, 1]])
        self.finest_steps = 1
        while np.hypot(*((self.fit(self.frame) - self.right) @ corners)).max() > TOLERANCE:
            self.finest_steps += 1
            if self.finest_steps > MOST_STEPS:
                raise SystemExit(TOO_COARSE)

    def pyramid(self, image: Any) -> list[Any]:
        levels = [image]
        while len(levels) < LEVELS:
            levels.insert(0, self.cv2.pyrDown(levels[0]))
        return levels

    def refine(self, wanted: Any, image: Any, warp: Any, steps: int, smoothing: int) -> Any:
        cv2 = self.cv2
        stop = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, steps, 1e-3
        return cv2.findTransformECC(wanted, image, warp, cv2.MOTION_AFFINE, stop, None, smoothing)[
            1
        ]

    def fit(self, image: Any) -> Any:
        warp = np.eye(2, 3, dtype="f4")
        for wanted, level in zip(self.references, self.pyramid(image)):
            warp[:, 2] *= 2
            steps = self.finest_steps if level is image else MOST_STEPS
            warp = self.refine(wanted, level, warp, steps, 5)
        return warp

    def fit_subset(self, whole: Any, centre: Any) -> Any:
        """Where a centre has gone. ECC differentiates all that it is given, so it gets a crop."""
        corner = centre - REACH
        start = whole @ (*corner, 1)
        (x, y), (left, top) = corner, np.maximum(start.astype(int) - MARGIN, 0)
        side = 2 * REACH + 1
        wanted = self.reference[y : y + side, x : x + side]
        crop = self.frame[top : top + side + 2 * MARGIN, left : left + side + 2 * MARGIN]
        warp = whole.copy()
        warp[:, 2] = start - (left, top)
        return self.refine(wanted, crop, warp, MOST_STEPS, 1) @ (REACH, REACH, 1) + (left, top)


def dic(library: Library, shape: Shape) -> list[Way]:
    """A frame on each core, stopping as early as its accuracy allows."""
    speckle = Speckle(library, *shape[1:])
    pool = ThreadPoolExecutor(int(os.environ.get("OMP_NUM_THREADS", len(os.sched_getaffinity(0)))))
    return [lambda: list(pool.map(speckle.fit, [speckle.frame] * shape[0]))]


def subsets(library: Library, shape: Shape) -> list[Way]:
    """Each square starts from the whole frame's fit. Those near the edge are left out."""
    speckle, border = Speckle(library, *shape[1:]), REACH + 2 * STEP
    ys, xs = (range(border, length - border, STEP) for length in shape[1:])
    centres = np.array([(x, y) for y in ys for x in xs])
    right = centres @ speckle.right[:, :2].T + speckle.right[:, 2]

    def track() -> Any:
        whole = speckle.fit(speckle.frame)
        found = np.array([speckle.fit_subset(whole, centre) for centre in centres])
        if np.sqrt(((found - right) ** 2).sum(1).mean()) > TOLERANCE:
            raise SystemExit(TOO_COARSE)
        return found

    return [lambda: [track() for _ in range(shape[0])]]


def padded_length(length: int, odd_factors: Shape) -> int:
    """The next that is one of these times a power of two."""
    return min(odd << max(1, (-(-length // odd) - 1).bit_length()) for odd in odd_factors)


class OverlapAdd:
    """One transform for each node, of all frames at once, with the kernels' spectra kept."""

    def __init__(self, library: Library, shape: Shape, odd_factors: Shape) -> None:
        self.xp, self.fft = library.xp, library.scipy("fft")
        sides = [self.tents(length) for length in shape[1:]]
        self.nodes = []
        for down, across in np.ndindex(NODES, NODES):
            (ys, wy), (xs, wx) = sides[0][down], sides[1][across]
            full = len(wy) + TAPS - 1, len(wx) + TAPS - 1
            size = tuple(padded_length(length, odd_factors) for length in full)
            spectrum = self.fft.rfft2(
                library.noise((TAPS, TAPS)) / (TAPS**2 / 2), size, norm="forward"
            )
            window = self.xp.asarray(np.outer(wy, wx), "f4")
            spread = tuple(slice(part.start, part.stop + TAPS - 1) for part in (ys, xs))
            self.nodes.append(((..., ys, xs), (..., *spread), window, size, spectrum))

    @staticmethod
    def tents(length: int) -> list[tuple[slice, Any]]:
        places = np.arange(length + TAPS - 1) - TAPS // 2
        tents = [np.interp(places, np.linspace(0, length - 1, NODES), one) for one in np.eye(NODES)]
        spans = [slice(*(np.flatnonzero(tent)[[0, -1]] + (0, 1))) for tent in tents]
        return [(span, tent[span]) for span, tent in zip(spans, tents)]

    def extend(self, stack: Any, margin: int = TAPS // 2, mode: str = "edge") -> Any:
        return self.xp.pad(stack, ((0, 0), (margin, margin), (margin, margin)), mode)

    def forward(self, extended: Any) -> Any:
        total = self.xp.zeros(np.add(extended.shape, (0, TAPS - 1, TAPS - 1)).tolist(), "f4")
        for part, spread, window, size, spectrum in self.nodes:
            modes = self.fft.rfft2(extended[part] * window, size, overwrite_x=True)
            modes *= spectrum
            target = total[spread]
            patch = self.fft.irfft2(modes, size, norm="forward", overwrite_x=True)
            target += patch[:, : target.shape[1], : target.shape[2]]
        return total[:, TAPS - 1 : 1 - TAPS, TAPS - 1 : 1 - TAPS]

    def adjoint(self, stack: Any) -> Any:
        padded = self.extend(stack, TAPS - 1, "constant")
        total = self.xp.zeros(np.add(stack.shape, (0, TAPS - 1, TAPS - 1)).tolist(), "f4")
        for part, spread, window, size, spectrum in self.nodes:
            modes = self.fft.rfft2(padded[spread], size)
            modes *= spectrum.conj()
            patch = self.fft.irfft2(modes, size, norm="forward", overwrite_x=True)
            total[part] += patch[:, : window.shape[0], : window.shape[1]] * window
        return total


def blur(library: Library, shape: Shape) -> Iterator[Way]:
    """The ways are made one at a time, so that none is charged for another's spectra."""
    stack = library.noise(shape)

    def apply(operator: OverlapAdd) -> Any:
        return operator.forward(operator.extend(stack))

    return (partial(apply, OverlapAdd(library, shape, factors)) for factors in ODD_FACTORS)


def deblur(library: Library, shape: Shape) -> Iterator[Way]:
    xp, stack = library.xp, library.noise(shape) + 0.5

    def restore(operator: OverlapAdd) -> Any:
        coverage = xp.maximum(operator.adjoint(xp.ones_like(stack[:1])), 1e-4)
        estimate = xp.ones_like(operator.extend(stack))
        for _ in range(30):
            estimate *= operator.adjoint(stack / operator.forward(estimate)) / coverage
        return estimate

    return (partial(restore, OverlapAdd(library, shape, factors)) for factors in ODD_FACTORS)
