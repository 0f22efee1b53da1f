"""NumPy and SciPy, or CuPy in their place."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import Any

Way = Callable[[], Any]
Shape = tuple[int, ...]


@dataclass(frozen=True)
class Credited:
    """A way that may use another package than the one which its row expects."""

    package: str
    way: Way

    def __call__(self) -> Any:
        return self.way()


@dataclass(frozen=True)
class Work:
    """The ways to do one job, and the judge of what each of them returns."""

    ways: Iterable[Way]
    error: Callable[[Any], float]  # Relative, unless the work says otherwise.
    tolerance: float = 1e-3


@dataclass(frozen=True)
class Library:
    on_gpu: bool

    @property
    def name(self) -> str:
        return "CuPy" if self.on_gpu else "NumPy"

    @cached_property
    def xp(self) -> Any:
        return import_module("cupy" if self.on_gpu else "numpy")

    def scipy(self, module: str) -> Any:
        return import_module(f"{'cupyx.' * self.on_gpu}scipy.{module}")

    def noise(self, shape: Shape) -> Any:
        return self.xp.random.default_rng(1).random(shape, dtype=self.xp.float32)

    def fused(self, function: Callable[..., Any]) -> Any:
        return self.xp.fuse(function) if self.on_gpu else function

    def release(self) -> int:
        """Empties CuPy's caches. Returns the idle bytes left, in blocks that are partly in use."""
        self.xp.fft.config.get_plan_cache().clear()
        pool = self.xp.get_default_memory_pool()
        pool.free_all_blocks()
        return int(pool.free_bytes())

    def finish(self) -> None:
        if self.on_gpu:
            self.xp.cuda.Device().synchronize()
