"""Reads what `splitbox bench --json` printed on several numbers of ranks, as one sweep."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from splitbox_analysis.arguments import commas
from splitbox_analysis.scaling_report import Point, Report, ScalingError


@dataclass(frozen=True)
class Run:
    source: str
    command: str
    device: str
    transport: str
    gpus: int | None
    point: Point


def parse(line: bytes, source: str) -> Run:
    problem = f"{source}: is not a result of 'splitbox bench --json'"
    try:
        result = json.loads(line)
        point = Point(
            int(result["ranks"]),
            int(result["nodes"]),
            tuple(int(length) for length in result["shape"]),
            float(result["median_ms"]),
            float(result["exchange_ms"]),
            float(result["write_ms"] + result["read_ms"]) if "write_ms" in result else None,
        )
        command, device, transport = (str(result[k]) for k in ("command", "device", "transport"))
        gpus = int(result["gpus"]) if "gpus" in result else None
    except KeyError as key:
        raise ScalingError(f"{problem}: it has no {key}") from None
    except (TypeError, ValueError) as error:
        raise ScalingError(f"{problem}: {error}") from None
    if not all(number > 0 for number in (point.ranks, point.nodes, point.ms, *point.shape)):
        raise ScalingError(f"{problem}: its ranks, nodes, shape and time must be positive")
    return Run(source, command, device, transport, gpus, point)


def read_runs(path: Path) -> Iterator[Run]:
    """A file has one result a line. A folder stands for its .json files."""
    for file in sorted(path.glob("*.json")) if path.is_dir() else [path]:
        for number, line in enumerate(file.read_bytes().splitlines(), start=1):
            if line.strip():
                yield parse(line, f"{file}:{number}")


def common(runs: Sequence[Run], what: str, value: Callable[[Run], str]) -> str:
    for run in runs:
        if value(run) != value(runs[0]):
            raise ScalingError(
                f"a sweep cannot mix {what}: {runs[0].source} has {value(runs[0])}, "
                f"and {run.source} has {value(run)}"
            )
    return value(runs[0])


def kind_of_scaling(runs: Sequence[Run]) -> str:
    first = runs[0].point
    if all(run.point.shape == first.shape for run in runs):
        return "strong"
    for run in runs:
        # The tolerance lets a cube grow by sides that are rounded.
        growth = math.prod(run.point.shape) / math.prod(first.shape)
        if not math.isclose(growth, run.point.ranks / first.ranks, rel_tol=0.1):
            raise ScalingError(
                f"the runs have neither one shape nor the same cells a rank: {runs[0].source} has "
                f"{commas(first.shape)} on {first.ranks}, and {run.source} has "
                f"{commas(run.point.shape)} on {run.point.ranks}"
            )
    return "weak"


def sharing(run: Run) -> str | None:
    """What must be known of a run whose ranks did not each have a node."""
    if run.point.ranks <= run.point.nodes:
        return None
    if run.device == "cpu":
        return "Ranks shared a node, and so its memory bandwidth and its network"
    if run.gpus is None:
        return "Ranks shared a node, and perhaps a GPU: the results do not count the GPUs"
    if run.gpus < run.point.ranks:
        return "Ranks shared a GPU and took turns on it, which measures overhead and not scaling"
    return "Ranks shared a node, but each had a GPU of its own"


def notes_on_sharing(runs: Sequence[Run]) -> list[str]:
    ranks: dict[str, list[str]] = {}
    for run in runs:
        if note := sharing(run):
            ranks.setdefault(note, []).append(str(run.point.ranks))
    return [f"{note} (on {', '.join(counts)} ranks)." for note, counts in ranks.items()]


def read_sweep(paths: Sequence[Path]) -> Report:
    runs = sorted((run for path in paths for run in read_runs(path)), key=lambda r: r.point.ranks)
    if len(runs) < 2:
        names = ", ".join(map(str, paths))
        raise ScalingError(f"{names}: a sweep needs at least two results, and has {len(runs)}")

    command = common(runs, "commands", lambda run: run.command)
    device = common(runs, "devices", lambda run: run.device)
    common(runs, "runs with and without --io", lambda r: "none" if r.point.io_ms is None else "it")
    for run, following in zip(runs, runs[1:]):
        if run.point.ranks == following.point.ranks:
            raise ScalingError(
                f"{run.source} and {following.source} have the same number of ranks; keep one"
            )
    # A single rank exchanges nothing, whatever was asked for.
    several = [run for run in runs if run.point.ranks > 1]
    transport = common(several, "transports", lambda run: run.transport)

    subject = f"{kind_of_scaling(runs)} scaling of {command} on the {device.upper()}"
    points = [run.point for run in runs]
    return Report(f"{subject}, transport {transport}", points, notes_on_sharing(runs))
