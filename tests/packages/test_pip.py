"""pip builds in isolation as usual, but takes the build backend from a folder and not an index."""

import os
import shlex
import shutil
import zipfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.packages

# Wheels of the packages in a conda environment that scikit-build-core needs.
REPACK = """
import sys, zipfile
from importlib.metadata import distribution
from packaging.requirements import Requirement

def repack(name):
    package = distribution(name)
    wheel = f"{sys.argv[1]}/{name.replace('-', '_')}-{package.version}-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for file in package.files:
            if file.suffix != ".pyc" and file.parts[0] != ".." and file.locate().is_file():
                archive.write(file.locate(), str(file))
    for needed in map(Requirement, package.requires or []):
        if needed.marker is None or needed.marker.evaluate({"extra": ""}):
            repack(needed.name)

repack("scikit-build-core")
"""


@pytest.fixture(scope="module")
def repository(shell, root, tmp_path_factory):
    """The checkout as it stands, committed."""
    copy = tmp_path_factory.mktemp("repository")
    names = shell("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=root)
    for name in names.split("\0"):
        if (root / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(root / name, copy / name)
    author = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    for words in ["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "Copy"]:
        shell("git", *words, cwd=copy)
    return copy


@pytest.fixture(scope="module")
def pip(shell, build_options, tmp_path_factory):
    backend = tmp_path_factory.mktemp("backend")
    shell(Path(os.environ["ARCHSIM_TOOLS"], "bin/python"), "-c", REPACK, backend)
    usual = {
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": str(backend),
        "PIP_NO_CACHE_DIR": "1",
        "CMAKE_ARGS": shlex.join(build_options),
        # pip builds a clone in its temporary folder.
        "TMPDIR": str(tmp_path_factory.mktemp("pip")),
    }
    return lambda venv, *words, **more: shell(venv / "bin/pip", *words, **(usual | more))


def test_a_wheel(pip, repository, venv, check_venv, shell, tmp_path):
    pip(venv, "wheel", "--wheel-dir", tmp_path, repository)
    shutil.rmtree(repository / "build-wheel")
    (wheel,) = tmp_path.glob("archsim-*-py3-none-*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    assert "archsim/py.typed" in names
    assert [name for name in names if name.endswith((".a", ".hpp", ".cmake"))] == []

    pip(venv, "install", wheel)
    check_venv(venv)
    pip(venv, "uninstall", "--yes", "archsim")
    assert [path for path in venv.rglob("*archsim*") if path.is_file()] == []

    target = tmp_path / "target"
    pip(venv, "install", "--target", target, wheel)
    use = "import archsim; print(archsim.run('tiny', machine='textbook-tpu').cycles)"
    assert shell(venv / "bin/python", "-c", use, PYTHONPATH=str(target)) == "14\n"


def test_a_git_url(pip, repository, venv, check_venv):
    pip(venv, "install", f"git+file://{repository}")
    check_venv(venv)


def test_missing_libraries_are_named_together(pip, repository, venv, tmp_path):
    hidden = {
        "PKG_CONFIG_LIBDIR": str(tmp_path),
        "CMAKE_ARGS": "-DCMAKE_DISABLE_FIND_PACKAGE_fmt=1",
    }
    said = pip(venv, "install", f"git+file://{repository}", fails=True, **hidden)
    assert "sudo apt install libfmt-dev libsystemc-dev libyaml-cpp-dev\n" in said
