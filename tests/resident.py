"""Runs command lines in processes that stay, as tests/unit/resident.c describes."""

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
        """The exit status is None if the program has crashed or hangs."""
        request = b"".join(os.fsencode(word) + b"\0" for word in (Path.cwd(), *words))
        (self.folder / "request").write_bytes(request)
        (self.folder / "errors").write_bytes(b"")
        os.write(self.bell, bytes(self.ranks))
        has_answered = select.select([self.process.stdout], [], [], timeout)[0]
        answer = self.process.stdout.readline().strip() if has_answered else b""
        status = int(answer) if answer.isdigit() else None
        errors = (self.folder / "errors").read_text(errors="replace")
        return subprocess.CompletedProcess(words, status, "", errors)

    def close(self):
        os.close(self.bell)
        try:
            self.process.communicate(timeout=30)
        finally:
            self.process.kill()
            self.scratch.cleanup()


class Residents:
    """One for each number of ranks, started when it is first needed."""

    def __init__(self, program):
        self.program, self.by_ranks = program, {}

    def run(self, words, environment, ranks, timeout):
        if ranks not in self.by_ranks:
            launcher = ["mpirun", "-n", str(ranks)] if ranks > 1 else []
            self.by_ranks[ranks] = Resident([*launcher, self.program], environment, ranks)
        done = self.by_ranks[ranks].run(words, timeout)
        if done.returncode is None:
            self.by_ranks.pop(ranks).close()
        return done

    def close(self):
        while self.by_ranks:
            self.by_ranks.popitem()[1].close()
