"""What all the Python tests share. They drive the built program from outside, as users do."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = Path(os.environ.get("ARCHSIM", ROOT / "build" / "archsim")).resolve()


def pytest_addoption(parser):
    parser.addoption("--packages", action="store_true", help="run the tests marked `packages`")


def pytest_collection_modifyitems(config, items):
    """A run has either the quick tests or the slow ones."""
    chosen, others = [], []
    for item in items:
        is_slow = item.get_closest_marker("packages") is not None
        (chosen if is_slow == config.getoption("--packages") else others).append(item)
    config.hook.pytest_deselected(items=others)
    items[:] = chosen


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def sources(root):
    """The text of each C++ file, by its path from the root."""
    found = {}
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = [
            name
            for name in subfolders
            if not name.startswith((".", "build", "venv", "node_modules"))
        ]
        for path in (root / folder / name for name in names):
            if path.suffix in (".cpp", ".hpp", ".h"):
                found[path.relative_to(root).as_posix()] = path.read_text()
    return found


@pytest.fixture(scope="session")
def executable():
    return PROGRAM


@pytest.fixture(scope="session")
def build_options():
    """The options of the build under test, with which ccache can serve another from it."""
    cache = (PROGRAM.parent / "CMakeCache.txt").read_text().splitlines()
    names = ("ARCHSIM_WERROR:", "CMAKE_CXX_COMPILER:")
    return [f"-D{line}" for line in cache if line.startswith(names)]


@pytest.fixture
def archsim(executable, tmp_path):
    """Runs the program in the test's own folder, checks its status, and returns its stdout."""

    def run(*arguments, stdin=None, status=0):
        done = subprocess.run(
            [executable, *map(str, arguments)],
            input=stdin,
            cwd=tmp_path,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == status, done.stderr
        return done.stdout

    return run
