"""Starts the programs that call the library, with whichever MPI they were built for."""

import subprocess
from pathlib import Path

import pytest

from harness import HANG_SECONDS, Splitbox


class Launcher:
    def __init__(self, config: pytest.Config, program: Path, scratch: Path) -> None:
        self.build, self.mpirun = program.parent, config.getoption("mpirun")
        self.device = config.getoption("device")
        self.environment = Splitbox(program, self.device, scratch).environment
        # MPICH waits by spinning, so a rank without a core of its own slows all others down.
        self.spins = "HYDRA" in self.call(self.mpirun, "--version")
        self.ranks = 2 if self.spins else 3

    def attempt(self, *command: object, **variables: str) -> "subprocess.CompletedProcess[str]":
        return subprocess.run(
            [str(word) for word in command],
            env=self.environment | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=HANG_SECONDS,
            check=False,
        )

    def call(self, *command: object, **variables: str) -> str:
        done = self.attempt(*command, **variables)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def run(self, program: Path, *arguments: object, ranks: int = 0, **variables: str) -> str:
        """Returns the output of a job, which must succeed and print no error."""
        launcher = (self.mpirun, "-n", ranks or self.ranks)
        done = self.attempt(*launcher, program, *arguments, **variables)
        assert (done.returncode, done.stderr) == (0, ""), done.stdout + done.stderr
        return done.stdout

    def solves_poisson(self, program: Path, *arguments: object, **variables: str) -> bool:
        label, error = self.run(program, *arguments, **variables).split(":")
        return label == "rms error" and 0 < float(error) < 1e-13
