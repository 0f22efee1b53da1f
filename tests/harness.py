"""Starts splitbox, and compares what it writes with NumPy."""

import os
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import h5py
import numpy as np
import pytest
import yaml

ROOT = Path(__file__).resolve().parent.parent
RANKS = (1, 2, 3, 4, 5)
TOLERANCE = {"single": 1e-5, "double": 1e-12}
HANG_SECONDS = 600
LAUNCHER_TEXT = re.compile(
    r"^-{70,}\n.*?^-{70,}\n|^\[\S+\] PMIX ERROR: [^\n]*\n", re.DOTALL | re.MULTILINE
)
ABSENT_LIBRARY = re.compile(r"splitbox was built without nifticlib")
TRANSPORTS = ("peer", "direct", "staged", "nccl")
# NCCL lets ranks share a GPU only if each seems to have a host of its own. They then use sockets.
ON_ITS_OWN_HOST = ("sh", "-c", 'NCCL_HOSTID=${NCCL_HOSTID:-host-$$} exec "$@"', "sh")
NCCL_OVER_SOCKETS = {"NCCL_SOCKET_IFNAME": "lo", "NCCL_IB_DISABLE": "1"}
BOXES = ("fft", "filter", "ics", "perturb", "particles", "deposit", "power")
COMPUTING = (*BOXES, "convert", "run")
COMPUTING += ("switchtime", "patches", "smooth", "sobel", "shift", "watershed")
COMPUTING += ("label", "distance", "correct")
COMPUTING += ("dic", "psf", "blur", "deblur")
COMPUTING += ("resample", "lingo", "elementop")

# More ranks than cores, several jobs at once, and perhaps as root: for Open MPI 4 and 5.
CROWDED = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_btl_tcp_if_include": "lo",  # Open MPI 5 complains of interfaces that it cannot pair.
    "OMPI_MCA_orte_execute_quiet": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "PRTE_MCA_hwloc_default_binding_policy": "none",
    "OMPI_MCA_ess_singleton_isolated": "1",  # A lone process starts faster without its daemon.
    "OMP_WAIT_POLICY": "passive",
}


def random(shape, dtype, seed=0):
    rng = np.random.default_rng(seed)
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return rng.random(shape) < 0.5
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        native = dtype.newbyteorder("=")
        return rng.integers(limits.min, limits.max, shape, native, endpoint=True).astype(dtype)
    values = rng.standard_normal(shape)
    return (values + 1j * rng.standard_normal(shape) if dtype.kind == "c" else values).astype(dtype)


def read(path):
    """The main dataset of an output."""
    with h5py.File(path, "r") as file:
        return file[file.attrs["main"].decode()][...]


def read_all(path):
    with h5py.File(path, "r") as file:
        names = []
        file.visit(names.append)
        return {name: file[name][...] for name in names if isinstance(file[name], h5py.Dataset)}


def read_attributes(path):
    with h5py.File(path, "r") as file:
        return dict(file.attrs)


def assert_close(found, right, precision, context=""):
    assert found.shape == right.shape, context
    error = np.linalg.norm((found - right).ravel())
    assert error <= TOLERANCE[precision] * np.linalg.norm(right.ravel()), context


def numpy_fft(array, inverse=False, real=False, dims=None, length=None, norm="backward", **_):
    axes = tuple(range(-(dims or min(array.ndim, 3)), 0))
    wide = array.astype(np.complex128 if array.dtype.kind == "c" else np.float64)
    if real and inverse:
        lengths = [*array.shape[axes[0] : -1], length or 2 * (array.shape[-1] - 1)]
        return np.fft.irfftn(wide, lengths, axes, norm)
    function = np.fft.ifftn if inverse else np.fft.rfftn if real else np.fft.fftn
    return function(wide, axes=axes, norm=norm)


@dataclass
class Case:
    """An array and the options of one `fft`. Without `input`, the array is saved as npy."""

    array: np.ndarray
    options: dict = field(default_factory=dict)

    @property
    def precision(self):
        wide = self.array.dtype.itemsize >= {"f": 8, "c": 16}.get(self.array.dtype.kind, 4)
        return self.options.get("precision", "double" if wide else "single")

    def verify(self, path):
        right, found = numpy_fft(self.array, **self.options), read(path)
        context = f"{self.array.shape} {self.array.dtype} {self.options}"
        real_type = np.float32 if self.precision == "single" else np.float64
        assert found.real.dtype == real_type, context
        assert found.dtype.kind == right.dtype.kind, context
        assert_close(found, right, self.precision, context)


def four_ways(shape, precision="single", **options):
    """Complex and real, forward and inverse, for a field of this shape."""
    real, complex_ = ("f4", "c8") if precision == "single" else ("f8", "c16")
    half = (*shape[:-1], shape[-1] // 2 + 1)
    return [
        Case(random(shape, complex_, 1), options),
        Case(random(shape, complex_, 2), {**options, "inverse": True}),
        Case(random(shape, real, 3), {**options, "real": True}),
        Case(
            random(half, complex_, 4),
            {**options, "real": True, "inverse": True, "length": shape[-1]},
        ),
    ]


def folder_state():
    """Enough to see that no file has appeared, gone or changed."""
    stats = {path: path.lstat() for path in Path().rglob("*") if not path.is_dir()}
    return {path: (stat.st_ino, stat.st_size, stat.st_mtime_ns) for path, stat in stats.items()}


def leaves_transport_open(words):
    """Whether these arguments run a box, and name no transport for it."""
    steps = [word for word in words if word.endswith(".yml") and os.path.isfile(word)]
    text = " ".join([*words, *(Path(name).read_text(errors="replace") for name in steps)])
    commands = re.findall(r"command: (\w+)", text) if steps else words[:2]
    return "transport" not in text and any(command in BOXES for command in commands)


def skip_if_absent(done):
    if absent := ABSENT_LIBRARY.search(done.stderr):
        pytest.skip(absent[0])
    return done


class Splitbox:
    def __init__(self, program, device, scratch, transport=None, residents=None):
        self.program, self.device, self.transport = program, device, transport
        self.residents = residents
        inherited = {key: value for key, value in os.environ.items() if "SLURM" not in key}
        # Two jobs that start together race to create Open MPI's folder, unless each has its own.
        self.environment = {**inherited, **CROWDED, "TMPDIR": str(scratch)}
        if device == "cpu":
            # Looking for faster networks takes half the time of a short run.
            self.environment.setdefault("OMPI_MCA_pml", "ob1")
        else:
            self.environment |= NCCL_OVER_SOCKETS

    def command(self, *arguments, ranks=1):
        words = [str(argument) for argument in arguments]
        computes = (words[1:2] if words[:1] == ["bench"] else words[:1]) in [[c] for c in COMPUTING]
        if computes and words[0] != "convert":
            words.insert(2 if words[0] == "bench" else 1, f"--device={self.device}")
        if computes and ranks > 1 and self.transport and leaves_transport_open(words):
            words.append(f"--transport={self.transport}")
        launcher = ["mpirun", "-n", str(ranks)] if ranks > 1 else []
        if self.device == "gpu" and any(word.endswith("nccl") for word in words):
            launcher += ON_ITS_OWN_HOST
        return [*launcher, self.program, *words]

    def attempt(self, *arguments, ranks=1, env=None, **options):
        """Runs, and skips the test if it needs an optional library that this build lacks. Only a
        run with an environment or with options of its own needs new processes."""
        line, environment = self.command(*arguments, ranks=ranks), self.environment | (env or {})
        is_usual = not options and ON_ITS_OWN_HOST[2] not in line
        if is_usual and self.residents and self.residents.can_run(self.program, environment, ranks):
            words = line[line.index(self.program) + 1 :]
            return skip_if_absent(self.residents.run(words, ranks, HANG_SECONDS))
        done = subprocess.run(
            line,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=HANG_SECONDS,
            check=False,
            **options,
        )
        return skip_if_absent(done)

    def __call__(self, *arguments, **options):
        """Runs to success, and returns the standard output."""
        done = self.attempt(*arguments, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def refuses(self, *arguments, status=2, **options):
        """Checks for a refusal that leaves all files as they were, and returns its one message."""
        before = folder_state()
        done = self.attempt(*arguments, **options)
        assert done.returncode == status, done.stderr
        message = LAUNCHER_TEXT.sub("", done.stderr)
        assert len(message.splitlines()) == 1, done.stderr
        assert message.startswith("splitbox: ")
        assert folder_state() == before
        return message

    def run(self, steps, *arguments, **options):
        """Runs a list of steps in one launch, and returns the summaries."""
        Path("steps.yml").write_text(yaml.safe_dump(steps))
        return self("run", "steps.yml", "--overwrite", *arguments, **options)

    def each(self, command, cases, *arguments, **options):
        """Runs a command on pairs of an array and options, in one launch. Arrays among the options
        are saved too. Returns all the datasets of each output."""
        steps = []
        for index, (array, given) in enumerate(cases):
            step = {"command": command, "input": array, "output": f"out{index}.h5"} | given
            for key, value in step.items():
                if isinstance(value, np.ndarray):
                    step[key] = f"{key}{index}.npy"
                    np.save(step[key], value)
            steps.append(step)
        self.summaries = self.run(steps, *arguments, **options)
        return [read_all(step["output"]) for step in steps]

    def check(self, cases, *arguments, **options):
        """Runs all cases in one launch, compares each with NumPy, and returns the summaries."""
        steps = []
        for index, case in enumerate(cases):
            step = {"command": "fft", "input": f"in{index}.npy", "output": f"out{index}.h5"}
            steps.append(step | case.options)
            if "input" not in case.options:
                np.save(step["input"], case.array)
        summaries = self.run(steps, *arguments, **options)
        for case, step in zip(cases, steps):
            case.verify(step["output"])
        return summaries

    def mpi_takes_its_memory(self):
        return self.device == "cpu" or "host buffers" not in self("--version")

    def require_transport(self, transport):
        if transport in ("peer", "nccl") and self.device == "cpu":
            pytest.skip(f"{transport} needs --device gpu")
        if transport == "direct" and not self.mpi_takes_its_memory():
            pytest.skip("direct needs a CUDA-aware MPI")
        if transport == "nccl" and "with NCCL" not in self("--version"):
            pytest.skip("splitbox was built without NCCL")
