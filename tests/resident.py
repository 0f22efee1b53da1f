"""Runs command lines in processes that stay, as tests/unit/resident.c describes."""

import contextlib
import os
import select
import subprocess
import tempfile
from pathlib import Path


class Resident:
    def __init__(self, launch, environment, ranks):
        self.ranks, self.scratch = ranks, tempfile.TemporaryDirectory()
        self.folder = Path(self.scratch.name)
        os.mkfifo(self.folder / "bell")
        self.bell = os.open(self.folder / "bell", os.O_RDWR)
        self.process = subprocess.Popen(
            [*launch, self.folder],
            env=environment | {"TMPDIR": self.scratch.name},
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
        )

    def run(self, words, timeout):
        request = b"".join(os.fsencode(word) + b"\0" for word in (Path.cwd(), *words))
        (self.folder / "request").write_bytes(request)
        printed = [self.folder / "output", self.folder / "errors"]
        for path in printed:
            path.write_bytes(b"")
        os.write(self.bell, bytes(self.ranks))
        if not select.select([self.process.stdout], [], [], timeout)[0]:
            raise subprocess.TimeoutExpired(words, timeout)
        answer = self.process.stdout.readline()
        # A fault or a crash ends the processes, and then there is no answer.
        status = int(answer) if answer else self.process.wait(timeout)
        texts = (path.read_text("utf-8", "replace") for path in printed)
        return subprocess.CompletedProcess(words, status, *texts)

    def close(self):
        os.close(self.bell)
        try:
            self.process.communicate(timeout=30)
        finally:
            self.process.terminate()
            self.scratch.cleanup()


class Residents:
    """One for each number of ranks, started when it is first needed. Those that have been idle the
    longest are ended, so that at most `most_processes` remain."""

    MOST_RANKS = 5

    def __init__(self, program, environment, most_processes):
        self.program, self.environment, self.by_ranks = program, environment, {}
        self.most_processes = most_processes
        self.resident_program = program.with_name("splitbox-resident")

    def can_run(self, program, environment, ranks):
        changed = {name for name, _ in environment.items() ^ self.environment.items()}
        is_same = program == self.program and changed <= {"TMPDIR", "PYTEST_CURRENT_TEST"}
        return is_same and ranks <= self.MOST_RANKS and self.resident_program.exists()

    def run(self, words, ranks, timeout):
        launcher = ["mpirun", "-n", str(ranks)] if ranks > 1 else []
        resident = self.by_ranks.pop(ranks, None)
        while sum(self.by_ranks) + ranks > self.most_processes:
            self.by_ranks.pop(next(iter(self.by_ranks))).close()
        resident = resident or Resident([*launcher, self.resident_program], self.environment, ranks)
        with contextlib.ExitStack() as ending:
            ending.callback(resident.close)
            done = resident.run(words, timeout)
            if resident.process.poll() is None:
                self.by_ranks[ranks] = resident
                ending.pop_all()
        return done

    def close(self):
        while self.by_ranks:
            self.by_ranks.popitem()[1].close()
