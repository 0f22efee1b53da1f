"""Drives heFFTe's own benchmark, speed3d_c2c, at the best of its settings."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from splitbox_analysis.compare.cases import Case
from splitbox_analysis.compare.programs import Programs
from splitbox_analysis.compare.results import BenchmarkError, Figures

EXCHANGES = "-a2av", "-a2a", "-p2p", "-p2p_pl"
ORDERS = "", " -reorder"


def layout(case: Case) -> str:
    """Its axes are in Fortran's order. The output stays where the last pass leaves it, so that it
    has the same exchanges as splitbox: one for slabs, and two for pencils."""
    p, q = case.process_grid
    if q == 1:
        return f"-slabs -ingrid 1 1 {p} -outgrid 1 {p} 1"
    return f"-pencils -ingrid 1 {q} {p} -outgrid {q} {p} 1"


@dataclass
class Heffte:
    programs: Programs
    version: str | None
    best: dict[tuple[object, ...], str] = field(default_factory=dict)

    def run(self, case: Case, settings: str) -> Figures:
        runs = 3 if "-no-gpu-aware" in settings else 10
        # -mps deals the ranks to the GPUs.
        line = (
            "cufft",
            "float",
            *case.shape,
            *f"-nruns{runs} {layout(case)} -mps {settings}".split(),
        )
        output = self.programs.run("speed3d_c2c", *line, ranks=case.ranks).output
        found = re.search(r"Time per run: (\S+) \(s\)", output)
        # It checks the round trip after the timed runs, and ends with status 0 even if that fails.
        error = re.search(r"Max error: +(\d\S*)", output)
        if not found or not error or "ERROR: observed error" in output:
            raise BenchmarkError(f"speed3d_c2c {settings} has given no result, or a wrong one")
        return {
            "median_ms": 1e3 * float(found[1]),
            "error": float(error[1]),
            "settings": settings,
            "versions": {"heFFTe": self.version} if self.version else {},
        }

    def fastest(self, case: Case, choices: list[str]) -> Figures:
        runs, failures = [], []
        for settings in choices:
            try:
                runs.append(self.run(case, settings))
            except BenchmarkError as error:
                failures.append(error)
        if not runs:
            raise failures[0]
        return min(runs, key=lambda run: run["median_ms"])

    def measure(self, case: Case, gpu_aware: bool) -> Figures:
        """The settings are searched once, and later rounds and rows take the best."""
        key = case.shape, case.process_grid, gpu_aware
        if key in self.best:
            return self.run(case, self.best[key])
        staging = "" if gpu_aware else " -no-gpu-aware"
        run = self.fastest(case, [way + staging + order for way in EXCHANGES for order in ORDERS])
        self.best[key] = run["settings"]
        return run
