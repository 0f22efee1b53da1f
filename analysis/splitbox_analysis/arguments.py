"""The kinds of argument that the commands share. argparse quotes a type's name in its error."""

from __future__ import annotations

import math
from collections.abc import Sequence


def count(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError(text)
    return float(text)


def shape(text: str) -> tuple[int, ...]:
    return tuple(map(count, text.split(",")))


def commas(lengths: Sequence[int]) -> str:
    """A shape as `--shape` takes it."""
    return ",".join(map(str, lengths))
