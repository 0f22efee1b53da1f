"""What is measured for one row, and its form as a line of JSON."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

Figures = dict[str, Any]


class BenchmarkError(Exception):
    """A program is missing or has failed, or a file cannot be used."""


@dataclass(frozen=True)
class Machine:
    cpu: str
    cores: int
    gpus: list[str]
    versions: list[str]  # The lines of `splitbox --version`.

    @property
    def is_cuda_aware(self) -> bool:
        return any("takes device buffers" in line for line in self.versions)


@dataclass(frozen=True)
class Result:
    """Only measurements: floors and verdicts are worked out when the page is written."""

    name: str
    device: str
    ranks: int
    machine: Machine
    splitbox: Figures
    peer: Figures = field(default_factory=dict)
    # One real transform of this shape, if the floor has any.
    cufft_ms: float | None = None
    # For a whole run, its parts, each timed alone.
    alone: Figures = field(default_factory=dict)

    @property
    def ms(self) -> float:
        return float(self.splitbox["median_ms"])

    @property
    def over_peer(self) -> float | None:
        return self.ms / self.peer["median_ms"] if "median_ms" in self.peer else None

    @property
    def shares_a_gpu(self) -> bool:
        return self.device == "gpu" and self.ranks > max(1, len(self.machine.gpus))

    def line(self) -> str:
        return json.dumps(asdict(self))


def read_results(path: Path) -> Iterator[Result]:
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        if not line.strip():
            continue
        try:
            fields = json.loads(line)
            yield Result(**{**fields, "machine": Machine(**fields["machine"])})
        except (ValueError, TypeError, KeyError) as error:
            raise BenchmarkError(f"{path}, line {number}: not a result of --json") from error
