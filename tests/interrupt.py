"""Runs splitbox in the background, so that it can be signalled, killed or robbed of its input."""

import contextlib
import functools
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import yaml

from harness import HANG_SECONDS, LAUNCHER_TEXT, read_all


class Background:
    def __init__(self, splitbox, *arguments, ranks=1):
        self.program = splitbox.program
        self.process = subprocess.Popen(
            splitbox.command(*arguments, ranks=ranks),
            env=splitbox.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def ranks(self):
        """Their process numbers."""
        found = []
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                pid = int(entry.name)
                if os.getsid(pid) == self.process.pid and (entry / "exe").samefile(self.program):
                    found.append(pid)
        return sorted(found)

    def send(self, number, ranks):
        for pid in ranks:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)

    def wait_until(self, condition):
        deadline = time.monotonic() + HANG_SECONDS
        while not condition():
            assert self.process.poll() is None or condition(), self.end()
            assert time.monotonic() < deadline
            time.sleep(0.002)

    def wait_for(self, *paths):
        """Until any of them exists."""
        self.wait_until(lambda: any(map(os.path.exists, paths)))

    def end(self):
        """The exit status, the summaries, and splitbox's own lines of standard error."""
        out, errors = self.process.communicate(timeout=HANG_SECONDS)
        lines = LAUNCHER_TEXT.sub("", errors).splitlines()
        return self.process.returncode, out, [line for line in lines if line.startswith("splitbox")]


def version(path):
    return path.exists() and path.stat().st_mtime_ns


@contextlib.contextmanager
def held(splitbox, steps, index, *arguments, ranks=1, at=".progress"):
    """Holds a run still just after a step has next saved its progress, or with `at=""` its output.

    The step's progress mark is a pipe, which rank 0 cannot open until somebody else has. The run
    goes on to its end when the block is left, or at `run.release()`.
    """
    gate = Path(tempfile.mkdtemp(dir=splitbox.environment["TMPDIR"]), "gate")
    os.mkfifo(gate)
    marked = [*steps[:index], steps[index] | {"progress-mark": str(gate)}, *steps[index + 1 :]]
    Path("held.yml").write_text(yaml.safe_dump(marked))
    output = Path(steps[index]["output"]).resolve()
    watched = Path(f"{output}{at}")
    before = {path: version(path) for path in (output, watched)}
    run = Background(splitbox, "run", "held.yml", *arguments, ranks=ranks)

    def release():
        with gate.open("r+b", buffering=0):
            run.status, run.summaries, run.messages = run.end()

    run.release = functools.cache(release)
    try:
        run.wait_until(
            lambda: any(version(path) not in (False, old) for path, old in before.items())
        )
        yield run
    finally:
        run.release()


def leftovers():
    endings = ("partial", "progress", "new", "kept", "lock", "scratch", "replaced")
    return sorted(path.name for ending in endings for path in Path().glob(f"*.{ending}"))


def assert_same(path, undisturbed):
    if path.endswith((".npy", ".tif")):
        assert Path(path).read_bytes() == Path(undisturbed).read_bytes()
        return
    found, right = read_all(path), read_all(undisturbed)
    assert found.keys() == right.keys()
    for name, values in right.items():
        if values.dtype.kind in "fc":
            scale = np.abs(np.nan_to_num(values)).max(initial=0)
            np.testing.assert_allclose(found[name], values, 0, 1e-5 * scale, err_msg=name)
        else:
            np.testing.assert_array_equal(found[name], values, err_msg=name)
