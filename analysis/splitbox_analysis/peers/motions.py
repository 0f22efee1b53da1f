"""dic, blur and deblur as a user would write them, with the defaults of `splitbox bench`."""

from __future__ import annotations

import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from importlib import import_module
from typing import Any

import numpy as np

from splitbox_analysis.peers.checks import on_host, relative_error, sample, take, windows, worst
from splitbox_analysis.peers.library import Library, Shape, Work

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
        self.corners = np.array([[0, 0, columns, columns], [0, rows, 0, rows], [1, 1, 1, 1]])
        self.finest_steps = 1
        while self.error(self.fit(self.frame)) > TOLERANCE:
            self.finest_steps += 1
            if self.finest_steps > MOST_STEPS:
                raise SystemExit(TOO_COARSE)

    def error(self, warp: Any) -> float:
        """In pixels, at the worst corner."""
        return float(np.hypot(*((warp - self.right) @ self.corners)).max())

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


def dic(library: Library, shape: Shape) -> Work:
    """A frame on each core, stopping as early as its accuracy allows."""
    speckle = Speckle(library, *shape[1:])
    pool = ThreadPoolExecutor(int(os.environ.get("OMP_NUM_THREADS", len(os.sched_getaffinity(0)))))
    return Work(
        [lambda: list(pool.map(speckle.fit, [speckle.frame] * shape[0]))],
        lambda warps: worst(*map(speckle.error, warps)),
        TOLERANCE,
    )


def subsets(library: Library, shape: Shape) -> Work:
    """Each square starts from the whole frame's fit. Those near the edge are left out."""
    speckle, border = Speckle(library, *shape[1:]), REACH + 2 * STEP
    ys, xs = (range(border, length - border, STEP) for length in shape[1:])
    centres = np.array([(x, y) for y in ys for x in xs])
    right = centres @ speckle.right[:, :2].T + speckle.right[:, 2]

    def track() -> Any:
        whole = speckle.fit(speckle.frame)
        return np.array([speckle.fit_subset(whole, centre) for centre in centres])

    def error(found: Any) -> float:
        """The root mean square, in pixels."""
        return float(np.sqrt(((np.array(found) - right) ** 2).sum(-1).mean()))

    return Work([lambda: [track() for _ in range(shape[0])]], error, TOLERANCE)


def padded_length(length: int, odd_factors: Shape) -> int:
    """The next that is one of these times a power of two."""
    return min(odd << max(1, (-(-length // odd) - 1).bit_length()) for odd in odd_factors)


def random_kernel(library: Library) -> Any:
    """Every node has this one. That saves the peer no work, and makes the right result plain."""
    return library.noise((TAPS, TAPS)) / (TAPS**2 / 2)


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
            spectrum = self.fft.rfft2(random_kernel(library), size, norm="forward")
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


class PlainConvolution:
    """The same operator by transforms of whole frames, in double precision, for the check."""

    def __init__(self, library: Library, shape: Shape) -> None:
        self.xp = library.xp
        self.extended = shape[1] + TAPS - 1, shape[2] + TAPS - 1
        self.size = tuple(padded_length(length, ODD_FACTORS[-1]) for length in self.extended)
        self.spectrum = self.xp.fft.rfft2(random_kernel(library).astype("f8"), self.size)

    def extend(self, stack: Any) -> Any:
        return self.xp.pad(stack.astype("f8"), ((0, 0), *[(TAPS // 2, TAPS // 2)] * 2), "edge")

    def apply(self, stack: Any, spectrum: Any) -> Any:
        modes = self.xp.fft.rfft2(stack.astype("f8"), self.size) * spectrum
        return self.xp.fft.irfft2(modes, self.size)[:, : self.extended[0], : self.extended[1]]

    def forward(self, extended: Any) -> Any:
        return self.apply(extended, self.spectrum)[:, TAPS - 1 :, TAPS - 1 :]

    def adjoint(self, stack: Any) -> Any:
        padded = self.xp.pad(stack, ((0, 0), (TAPS - 1, 0), (TAPS - 1, 0)))
        return self.apply(padded, self.spectrum.conj())


def blur(library: Library, shape: Shape) -> Work:
    """The ways are made one at a time, so that none is charged for another's spectra."""
    stack = library.noise(shape)

    def apply(operator: OverlapAdd) -> Any:
        return operator.forward(operator.extend(stack))

    def error(blurred: Any) -> float:
        places, kernel = sample(shape), on_host(random_kernel(library))[::-1, ::-1]
        right = (windows(library.xp, stack, places, TAPS // 2) * kernel).sum((1, 2))
        return relative_error(take(library.xp, blurred, places), right)

    ways = (partial(apply, OverlapAdd(library, shape, factors)) for factors in ODD_FACTORS)
    return Work(ways, error)


def deblur(library: Library, shape: Shape) -> Work:
    xp, stack = library.xp, library.noise(shape) + 0.5

    def restore(operator: OverlapAdd | PlainConvolution) -> Any:
        coverage = xp.maximum(operator.adjoint(xp.ones_like(stack[:1])), 1e-4)
        estimate = xp.ones_like(operator.extend(stack))
        for _ in range(30):
            estimate *= operator.adjoint(stack / operator.forward(estimate)) / coverage
        return estimate

    inside = np.s_[:, TAPS // 2 : -(TAPS // 2), TAPS // 2 : -(TAPS // 2)]
    right = cache(lambda: on_host(restore(PlainConvolution(library, shape))[inside]))
    ways = (partial(restore, OverlapAdd(library, shape, factors)) for factors in ODD_FACTORS)
    return Work(ways, lambda estimate: relative_error(estimate[inside], right()))
