"""Drives heFFTe's own benchmark, speed3d_c2c, at the best of its settings."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass, field

from splitbox_analysis.compare.cases import Case
from splitbox_analysis.compare.programs import Programs
from splitbox_analysis.compare.results import BenchmarkError, Figures

EXCHANGES = "-a2av", "-a2a", "-p2p", "-p2p_pl"


@dataclass
class Heffte:
    programs: Programs
    version: str | None
    best: dict[tuple[object, ...], str] = field(default_factory=dict)

    def run(self, case: Case, settings: str) -> Figures:
        # The grids leave the spectrum transposed, and -mps deals the ranks to the GPUs.
        layout = f"-slabs -ingrid 1 1 {case.ranks} -outgrid 1 {case.ranks} 1 -mps"
        runs = 3 if "-no-gpu-aware" in settings else 10
        line = "cufft", "float", *case.shape, f"-nruns{runs}", *layout.split(), *settings.split()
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
        key = case.shape, case.ranks, gpu_aware
        if key in self.best:
            return self.run(case, self.best[key])
        staging = "" if gpu_aware else " -no-gpu-aware"
        run = self.fastest(case, [exchange + staging for exchange in EXCHANGES])
        with suppress(BenchmarkError):
            reordered = self.run(case, run["settings"] + " -reorder")
            run = reordered if reordered["median_ms"] < run["median_ms"] else run
        self.best[key] = run["settings"]
        return run
