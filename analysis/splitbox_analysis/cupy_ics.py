"""Initial conditions in hand-written CuPy, with five full transforms: the peer of `bench ics`.

    python -m splitbox_analysis.cupy_ics REPEAT N

It makes the five first-order fields for a ratio of 4. The amplitudes and the window are tabulated
before the clock starts, and products are fused.
"""

from __future__ import annotations

import json
import statistics
import sys
import time
from typing import Any

import cupy as cp

RATIO = 4


class Maker:
    def __init__(self, side: int) -> None:
        self.shape = (side, side, side)
        whole = cp.fft.fftfreq(side, 1 / side).astype(cp.float32)
        half = cp.fft.rfftfreq(side, 1 / side).astype(cp.float32)
        self.k = whole[:, None, None], whole[None, :, None], half[None, None, :]
        self.k2 = cp.maximum(self.k[0] ** 2 + self.k[1] ** 2 + self.k[2] ** 2, 1)
        self.amplitude = self.k2**-0.5
        x = cp.sqrt(self.k2) * cp.float32(2 * cp.pi * 0.620350491 * RATIO / side)
        self.window = 3 * (cp.sin(x) - x * cp.cos(x)) / x**3
        self.random = cp.random.default_rng(1)
        self.displace = cp.ElementwiseKernel(
            "complex64 mode, float32 k, float32 k2",
            "complex64 result",
            "result = mode * complex<float>(0, k / k2)",
        )

    def sampled(self, modes: Any) -> Any:
        return cp.fft.irfftn(modes, self.shape, (0, 1, 2))[::RATIO, ::RATIO, ::RATIO].copy()

    def make(self) -> list[Any]:
        noise = self.random.standard_normal((*self.k2.shape, 2), dtype=cp.float32)
        modes = noise.view(cp.complex64)[..., 0]
        modes *= self.amplitude
        fields = [cp.fft.irfftn(modes, self.shape, (0, 1, 2))]
        modes *= self.window
        fields.append(self.sampled(modes))
        return fields + [self.sampled(self.displace(modes, k, self.k2)) for k in self.k]


def main() -> None:
    repeat, side = map(int, sys.argv[1:])
    maker = Maker(side)
    seconds = []
    for _ in range(1 + repeat):
        start = time.perf_counter()
        maker.make()
        cp.cuda.Device().synchronize()
        seconds.append(time.perf_counter() - start)
    peak = cp.get_default_memory_pool().total_bytes()
    print(json.dumps({"median_ms": 1e3 * statistics.median(seconds[1:]), "peak_bytes": peak}))


if __name__ == "__main__":
    main()
