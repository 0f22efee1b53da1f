"""From the build that is being tested to a picture, with an installed splitbox."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from matplotlib.image import imread

from harness import HANG_SECONDS, ROOT, Splitbox, read_all

pytestmark = [
    pytest.mark.large,
    pytest.mark.cpu,
    pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout"),
    pytest.mark.xdist_group("install"),
]
OPTION = re.compile(r"--[a-z0-9-]+")


def call(*command, **options):
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=HANG_SECONDS, check=False, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def pip_install(source, prefix):
    """The dependencies are those of the Python that runs the tests."""
    call(sys.executable, "-m", "pip", "install", "--no-deps", "--target", prefix / "python", source)


def mpi_is_from_dpkg():
    search = ["dpkg-query", "--search", Path(shutil.which("mpirun")).resolve()]
    return (
        shutil.which("dpkg-shlibdeps")
        and subprocess.run(search, capture_output=True, check=False).returncode == 0
    )


@pytest.fixture(scope="module")
def made(program, tmp_path_factory):
    """A folder with the prefixes `installed` and `unpacked`, and the packages."""
    build = program.parent
    if not (build / "CPackConfig.cmake").exists():
        pytest.skip("needs the program's build folder")
    folder = tmp_path_factory.mktemp("install")
    installed, unpacked = folder / "installed", folder / "unpacked"
    call("cmake", "--install", build, "--prefix", installed)
    call("cpack", "-G", "TGZ;DEB" if mpi_is_from_dpkg() else "TGZ", "-B", folder, cwd=build)
    # pip builds inside its source, so it gets a copy.
    ignored = shutil.ignore_patterns("build", "*.egg-info")
    pip_install(shutil.copytree(ROOT / "analysis", folder / "analysis", ignore=ignored), installed)

    (archive,) = folder.glob("splitbox-*.tar.gz")
    unpacked.mkdir()
    call("tar", "--extract", "--strip-components=1", "--file", archive, cwd=unpacked)
    pip_install(unpacked / "share/splitbox/analysis.tar.gz", unpacked)
    return folder


@pytest.fixture
def program_in(tmp_path, tmp_path_factory, monkeypatch):
    """Gives the splitbox of a prefix, with an empty folder as the working directory."""
    monkeypatch.chdir(tmp_path)
    return lambda prefix: Splitbox(prefix / "bin/splitbox", "cpu", tmp_path_factory.mktemp("mpi"))


def committed(*paths):
    return set(
        map(Path, call("git", "ls-tree", "-r", "--name-only", "HEAD", *paths, cwd=ROOT).split())
    )


def files_under(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("way", ["installed", "unpacked"])
def test_the_quick_start_runs_and_is_drawn(made, program_in, way):
    prefix, small = made / way, ("--hires-dim=32", "--lowres-dim=8")
    job = prefix / "share/splitbox/inputs/universe_laptop.yml"
    program_in(prefix)("run", job, *small, ranks=2)
    assert read_all("ics.h5")["hires_density"].shape == (32, 32, 32)
    assert (read_all("power.h5")["power"] > 0).all()

    python = {**os.environ, "PYTHONPATH": str(prefix / "python")}
    call(prefix / "python/bin/splitbox-plot", "ics.h5", "power.h5", "-o", "u.png", env=python)
    assert imread("u.png")[..., :3].std() > 0.1


def test_the_python_package_is_whole(made):
    target = made / "unpacked/python"
    modules = {"analysis" / path for path in files_under(target)}
    assert committed("analysis/splitbox", "analysis/splitbox_analysis") <= modules
    commands = {path.name: path for path in (target / "bin").iterdir()}
    assert {"splitbox-compare", "splitbox-grating", "splitbox-plot"} <= set(commands)
    python = {**os.environ, "PYTHONPATH": str(target)}
    for name, path in commands.items():
        assert call(path, "--help", env=python, cwd=made).startswith(f"usage: {name}")


def test_examples_scripts_and_manual_are_installed(made):
    share = made / "unpacked/share/splitbox"
    wanted = committed("README.md", "docs", "inputs", "jobs") | {Path("analysis.tar.gz")}
    assert files_under(share) == wanted - {Path("jobs/setup"), Path("jobs/quickstart")}
    assert os.access(share / "jobs/run.sbatch", os.X_OK)


def test_the_package_holds_the_library(made):
    names = {path.name for path in files_under(made / "unpacked")}
    assert {"libsplitbox.so", "libsplitbox.so.1", "splitbox.h", "splitbox.f90"} <= names
    assert {"splitbox.pc", "splitbox-config.cmake", "splitbox-targets.cmake"} <= names


def test_the_debian_package_depends_on_what_it_runs_with(made, program_in):
    if not mpi_is_from_dpkg():
        pytest.skip("needs dpkg-shlibdeps, and an MPI that dpkg has installed")
    (package,) = made.glob("splitbox_*.deb")
    depends = call("dpkg-deb", "--field", package, "Depends")
    for name in ("openmpi-bin", "libopenmpi", "libhdf5-openmpi", "libfftw3", "libyaml", "libtiff"):
        assert name in depends
    call("dpkg-deb", "--extract", package, ".")
    assert files_under(Path("usr/share")) == files_under(made / "installed/share")
    assert program_in(Path("usr").resolve())("--version").startswith("splitbox ")


def test_the_man_page_has_every_command_and_option(made, program_in):
    splitbox = program_in(made / "installed")
    page = (made / "installed/share/man/man1/splitbox.1").read_text().replace("\\-", "-")
    sections = dict(re.findall(r"^\.S[HS] (.*)\n((?:(?!\.S[HS] ).*\n)*)", page, re.MULTILINE))
    commands = re.findall(r"^  (\w+)", splitbox("help").partition("Commands:")[2], re.MULTILINE)
    assert "fft" in commands

    for name in (*commands, "run", "info", "bench"):
        entries = re.findall(r"^\.TP\n\.B (.*)", sections[name] + sections["OPTIONS"], re.MULTILINE)
        helped = re.findall(r"^  (?:-\w, )?(--\S+)", splitbox("help", name), re.MULTILINE)
        assert set(helped) <= set(OPTION.findall(" ".join(entries))), name
    statuses = re.findall(r"^\.B (\d+)", sections["EXIT STATUS"], re.MULTILINE)
    assert statuses == ["0", "1", "2", "75"]


@pytest.mark.skipif(not shutil.which("groff"), reason="needs groff")
def test_the_man_page_is_clean_roff(made):
    page = made / "installed/share/man/man1/splitbox.1"
    command = ["groff", "-man", "-ww", "-Tutf8", "-P-cbou", page]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    assert done.stderr == ""
    assert done.stdout.isascii()  # So that what is pasted from it works.
    assert "splitbox fft INPUT -o OUT.h5 [options]" in done.stdout
