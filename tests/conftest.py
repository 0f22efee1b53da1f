"""Options and fixtures of the end-to-end suite, which is the same for both devices."""

import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness", "interrupt")

from harness import ROOT, TRANSPORTS, Splitbox  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--splitbox", default=str(ROOT / "build" / "splitbox"), help="the program")
    parser.addoption("--device", default="cpu", choices=("cpu", "gpu"))
    parser.addoption("--transport", choices=TRANSPORTS, help="wherever a test leaves it open")
    parser.addoption("--fewer-ranks", action="store_true", help="of 1 to 5 ranks, only 1 and 3")


def pytest_collection_modifyitems(config, items):
    def ranks_of(item):
        return getattr(getattr(item, "callspec", None), "params", {}).get("ranks")

    if config.getoption("fewer_ranks"):
        items[:] = [item for item in items if ranks_of(item) not in (2, 4, 5)]


def pytest_runtest_setup(item):
    for device in ("cpu", "gpu"):
        if item.get_closest_marker(device) and item.config.getoption("device") != device:
            pytest.skip(f"needs --device {device}")


@pytest.fixture
def splitbox(request, tmp_path, tmp_path_factory, monkeypatch):
    """The program, with an empty folder as the working directory."""
    config = request.config
    program = (config.invocation_params.dir / config.getoption("splitbox")).resolve()
    monkeypatch.chdir(tmp_path)
    scratch = tmp_path_factory.mktemp("mpi")
    return Splitbox(program, config.getoption("device"), scratch, config.getoption("transport"))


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
