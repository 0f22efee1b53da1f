"""Time one peer: CuPy on a GPU, and NumPy and SciPy on a CPU.

    python -m splitbox_analysis.peers WORK gpu|cpu REPEAT N,N,... [MOLECULES]

Where there are several natural ways, the fastest is reported.
"""

from __future__ import annotations

import json
import resource
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

from splitbox_analysis.peers import boxes, motions, stacks, tables
from splitbox_analysis.peers.library import Library, Way

ENOUGH_SECONDS = 2
PACKAGES = {
    "cupy": "CuPy",
    "cv2": "OpenCV",
    "numpy": "NumPy",
    "scipy": "SciPy",
    "skimage": "scikit-image",
}
ROUND_TRIPS = {"fft": boxes.complex_fft, "real-fft": boxes.real_fft}
WAYS: dict[str, Callable[..., list[Way]]] = {
    **ROUND_TRIPS,
    "filter": boxes.gaussian_filter,
    "power": boxes.power,
    "ics": boxes.ics,
    "perturb": boxes.perturb,
    "switchtime": stacks.switchtime,
    "sobel": stacks.sobel,
    "smooth": stacks.smooth,
    "shift": stacks.shift,
    "patches": stacks.patches,
    "watershed": stacks.watershed,
    "dic": motions.dic,
    "subsets": motions.subsets,
    "blur": motions.blur,
    "deblur": motions.deblur,
    "resample": tables.resample,
    "elementop": tables.elementop,
    "lingo": tables.lingo,
}


def median_ms(library: Library, way: Way, repeat: int) -> float:
    if library.on_gpu:
        way()  # This compiles the kernels.
    seconds: list[float] = []
    while len(seconds) < repeat and sum(seconds) < ENOUGH_SECONDS:
        library.finish()
        start = time.perf_counter()
        way()
        library.finish()
        seconds.append(time.perf_counter() - start)
    return 1e3 * statistics.median(seconds)


def main() -> None:
    work, device, repeat, lengths, *files = sys.argv[1:]
    library = Library(on_gpu=device == "gpu")
    ways = WAYS[work](library, tuple(map(int, lengths.split(","))), *map(Path, files))
    best = min(median_ms(library, way, int(repeat)) for way in ways)
    if work in ROUND_TRIPS:
        best /= 2
    peak = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    if library.on_gpu:
        peak = library.xp.get_default_memory_pool().total_bytes()
    used = PACKAGES.keys() & sys.modules.keys()
    versions = {PACKAGES[module]: sys.modules[module].__version__ for module in used}
    print(json.dumps({"median_ms": best, "peak_bytes": peak, "versions": versions}))


if __name__ == "__main__":
    main()
