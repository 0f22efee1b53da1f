"""NumPy and SciPy, or CuPy in their place."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

Way = Callable[[], Any]
Shape = tuple[int, ...]


@dataclass(frozen=True)
class Library:
    on_gpu: bool

    @property
    def xp(self) -> Any:
        return import_module("cupy" if self.on_gpu else "numpy")

    def scipy(self, module: str) -> Any:
        return import_module(f"{'cupyx.' * self.on_gpu}scipy.{module}")

    def noise(self, shape: Shape) -> Any:
        return self.xp.random.default_rng(1).random(shape, dtype=self.xp.float32)

    def fused(self, function: Callable[..., Any]) -> Any:
        return self.xp.fuse(function) if self.on_gpu else function

    def finish(self) -> None:
        if self.on_gpu:
            self.xp.cuda.Device().synchronize()
