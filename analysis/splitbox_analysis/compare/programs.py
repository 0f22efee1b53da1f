"""Starts splitbox and the peers, and times them from outside."""

from __future__ import annotations

import json
import os
import shutil
import statistics
import subprocess
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

from splitbox_analysis.compare.results import BenchmarkError, Figures

ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


@dataclass(frozen=True)
class Finished:
    output: str
    ms: float
    # Of the largest process. Linux includes the peak of the parent, which must stay small.
    resident_bytes: int

    def reported(self) -> Figures:
        """The JSON object that it printed, among any warnings of its libraries."""
        for line in self.output.splitlines():
            if line.startswith('{"'):
                return dict(json.loads(line))
        raise BenchmarkError("the program has printed no result")

    def observed(self) -> Figures:
        return {"median_ms": self.ms, "peak_bytes": self.resident_bytes}


def median_run(runs: Sequence[Figures]) -> Figures:
    """The run with the middle time; of two, the faster."""
    middle = statistics.median_low(run["median_ms"] for run in runs)
    return next(run for run in runs if run["median_ms"] == middle)


@dataclass(frozen=True)
class Programs:
    folder: Path
    launcher: Sequence[str]
    patience: float

    def find(self, program: str) -> str:
        found = shutil.which(program, path=str(self.folder)) or shutil.which(program)
        if not found:
            raise BenchmarkError(f"{program} was not found")
        return found

    def run(self, *words: object, ranks: int = 1, one_thread: bool = False) -> Finished:
        program, *arguments = map(str, words)
        launch = [*self.launcher, str(ranks)] if ranks > 1 else []
        line = [*launch, self.find(program), *arguments]
        environment = {**os.environ, **(ONE_THREAD if one_thread else {})}
        with TemporaryFile() as out, TemporaryFile() as err:
            start = time.perf_counter()
            try:
                process = subprocess.Popen(
                    line, env=environment, stdin=subprocess.DEVNULL, stdout=out, stderr=err
                )
            except OSError as error:
                raise BenchmarkError(f"{line[0]}: {error.strerror}") from error
            resident_bytes = self.wait(process)
            seconds = time.perf_counter() - start
            out.seek(0)
            err.seek(0)
            output, errors = (file.read().decode(errors="replace") for file in (out, err))

        name = Path(program).name
        if process.returncode == 0:
            return Finished(output, 1e3 * seconds, resident_bytes)
        if seconds >= self.patience:
            raise BenchmarkError(f"{name} was stopped after {self.patience:g} s")
        said = [text for text in errors.splitlines() if any(map(str.isalpha, text))]
        own = [text for text in said if text.startswith(f"{name}:")]
        raise BenchmarkError(
            (own[:1] or said[-1:] or [f"{name} ended with {process.returncode}"])[0]
        )

    def wait(self, process: subprocess.Popen[bytes]) -> int:
        """Returns its peak memory. A launcher passes the first signal on, as it cannot a kill."""
        alarms = [
            threading.Timer(self.patience, process.terminate),
            threading.Timer(self.patience + 10, process.kill),
        ]
        try:
            for alarm in alarms:
                alarm.daemon = True
                alarm.start()
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            return 1024 * usage.ru_maxrss
        except ChildProcessError:  # An alarm has found it ended.
            return 0
        finally:
            process.terminate()  # Only if this process is being stopped.
            process.wait()
            for alarm in alarms:
                alarm.cancel()

    def bench(self, *words: object, ranks: int = 1, one_thread: bool = False) -> Figures:
        line = "splitbox", "bench", *words, "--json"
        return self.run(*line, ranks=ranks, one_thread=one_thread).reported()
