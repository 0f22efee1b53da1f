"""Options and fixtures of the end-to-end suite, which is the same for both devices."""

import contextlib
import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness", "interrupt", "launcher")

from harness import RANKS, ROOT, TRANSPORTS, Splitbox  # noqa: E402
from launcher import Launcher  # noqa: E402
from resident import Residents  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--splitbox", default=str(ROOT / "build" / "splitbox"), help="the program")
    parser.addoption("--mpirun", default="mpirun", help="the launcher for tests/library")
    parser.addoption("--device", default="cpu", choices=("cpu", "gpu"))
    parser.addoption("--transport", choices=TRANSPORTS, help="wherever a test leaves it open")
    parser.addoption("--fewer-ranks", action="store_true", help="of 1 to 5 ranks, only 1 and 3")
    parser.addoption(
        "--processes",
        choices=("new", "resident"),
        help="whether runs share their processes; by default they do on the CPU alone, "
        "since idle processes hold a GPU's memory",
    )


def pytest_collection_modifyitems(config, items):
    def ranks_of(item):
        return getattr(getattr(item, "callspec", None), "params", {}).get("ranks")

    if config.getoption("fewer_ranks"):
        items[:] = [item for item in items if ranks_of(item) not in (2, 4, 5)]


def pytest_runtest_setup(item):
    for device in ("cpu", "gpu"):
        if item.get_closest_marker(device) and item.config.getoption("device") != device:
            pytest.skip(f"needs --device {device}")


@pytest.fixture(scope="session")
def program(pytestconfig):
    return (pytestconfig.invocation_params.dir / pytestconfig.getoption("splitbox")).resolve()


@pytest.fixture(scope="session")
def residents(pytestconfig, program, tmp_path_factory):
    """The processes that runs share, or None if every run is to have new ones."""
    device = pytestconfig.getoption("device")
    processes = pytestconfig.getoption("processes") or ("resident" if device == "cpu" else "new")
    environment = Splitbox(program, device, tmp_path_factory.getbasetemp()).environment
    most_processes = sum(RANKS) if device == "cpu" else 1 + max(RANKS)
    with contextlib.closing(Residents(program, environment, most_processes)) as made:
        yield made if processes == "resident" else None


@pytest.fixture(scope="session")
def launcher(pytestconfig, program, tmp_path_factory):
    return Launcher(pytestconfig, program, tmp_path_factory.mktemp("mpi"))


@pytest.fixture
def splitbox(pytestconfig, program, residents, tmp_path, tmp_path_factory, monkeypatch):
    """The program, with an empty folder as the working directory."""
    monkeypatch.chdir(tmp_path)
    device, transport = map(pytestconfig.getoption, ("device", "transport"))
    return Splitbox(program, device, tmp_path_factory.mktemp("mpi"), transport, residents)


@pytest.fixture
def data(request):
    """Finds a published file under SPLITBOX_TEST_DATA, or skips the test."""
    folder = Path(os.environ.get("SPLITBOX_TEST_DATA", ROOT.parent / "shared" / "data"))

    def find(name):
        path = request.config.invocation_params.dir / folder / name
        if not path.exists():
            pytest.skip(f"{name} is not under SPLITBOX_TEST_DATA")
        return path

    return find
