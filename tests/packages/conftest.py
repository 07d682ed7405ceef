import json
import os
import shutil
import subprocess
import sys

import pytest

USE_THE_PACKAGE = """
import archsim
print(archsim.run(archsim.gemm(4, 4, 4), machine="textbook-tpu").cycles)
print(len(archsim.sweep("tiny", vary={"cores": [1, 2]}).rows), archsim.__version__)
"""


@pytest.fixture(scope="session")
def shell(tmp_path_factory):
    """Runs a command as a user would: outside the checkout, and with nothing that points to it."""
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    usual = {name: os.environ[name] for name in os.environ.keys() - {"ARCHSIM", "PYTHONPATH"}}

    def run(*words, cwd=elsewhere, fails=False, **environment):
        done = subprocess.run(
            list(map(str, words)), cwd=cwd, env=usual | environment, capture_output=True, text=True
        )
        assert (done.returncode != 0) == fails, done.stdout + done.stderr
        return done.stdout + done.stderr if fails else done.stdout

    return run


@pytest.fixture(scope="session")
def check_installed(shell, executable, root):
    """Checks what is under a prefix: the main job, and the files that go with the program."""

    def check(prefix):
        program = prefix / "bin/archsim"
        for arch in "cpu", "gpu", "tpu":
            job = ["--arch", arch, "--trace", "gemm_1024.trace", "--format", "json"]
            report = json.loads(shell(program, *job))
            assert report["total"]["macs"] == 1024**3
            assert report == json.loads(shell(executable, *job))
        assert shell(program, "--version") == f"archsim {report['version']}\n"
        network = root / "tests/frontends/importers/networks/exported/cnn_dynamo.onnx"
        assert "conv " in shell(program, "import", network)

        share = prefix / "share"
        assert list(share.glob("man/man1/archsim.1*"))
        assert "tpu-v1" in (share / "bash-completion/completions/archsim").read_text()
        assert (share / "doc/archsim/docs/traces.md").is_file()
        assert [path for path in share.rglob("*") if "keys" in path.parts[len(share.parts) :]] == []
        assert (share / "doc/archsim/copyright").read_text() == (root / "LICENSE").read_text()
        notice = (share / "doc/archsim/licenses/libjs-chart.js.txt").read_text()
        assert "Chart.js Contributors" in notice
        assert "Permission is hereby granted" in notice

    return check


@pytest.fixture
def venv(shell, tmp_path):
    shell(sys.executable, "-m", "venv", tmp_path / "venv")
    return tmp_path / "venv"


@pytest.fixture
def check_venv(shell, check_installed, executable):
    def check(venv):
        check_installed(venv)
        version = shell(executable, "--version").split()[1]
        # The environment is not activated, so its commands are not on PATH.
        assert shell(venv / "bin/python", "-c", USE_THE_PACKAGE) == f"14\n6 {version}\n"
        assert f"Version: {version}\n" in shell(venv / "bin/pip", "show", "archsim")

    return check


@pytest.fixture(scope="session")
def site(shell, root, tmp_path_factory):
    """The web build, copied out of the checkout."""
    shell(root / "scripts/build", "--web")
    return shutil.copytree(root / "build/web", tmp_path_factory.mktemp("course") / "archsim site")
