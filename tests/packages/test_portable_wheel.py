"""The wheel that clang and libc++ build, with every library inside."""

import os
import re
import shutil

import nbformat
import pytest
from nbclient import NotebookClient
from random_runs import random_runs

pytestmark = pytest.mark.packages

# All that manylinux lets a wheel expect of a system.
OF_EVERY_LINUX = r"(libc|libm|libdl|librt|libpthread|libgcc_s|ld-linux-x86-64)\.so\.\d"


@pytest.fixture(scope="module")
def wheel(shell, root):
    shell(root / "scripts/build", "--portable")
    (found,) = (root / "build/packages").glob("archsim-*-py3-none-manylinux_2_28_x86_64.whl")
    return found


def test_it_runs_with_none_of_our_libraries(wheel, venv, check_venv, shell, executable, tmp_path):
    shell(venv / "bin/pip", "install", "--no-index", wheel)
    check_venv(venv)
    program = venv / "bin/archsim"
    headers = shell("objdump", "-p", program)
    assert "RUNPATH" not in headers
    for library in re.findall(r"NEEDED +(\S+)", headers):
        assert re.fullmatch(OF_EVERY_LINUX, library)
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", headers))) <= 28
    shell(program, "--machine", "t4", "--trace", "cuda_transpose", PATH="")

    for trace, words in random_runs(2, 8):
        (tmp_path / "run.trace").write_text(trace)
        own, usual = (
            shell(each, *words, "--format=json", cwd=tmp_path) for each in (program, executable)
        )
        assert own == usual, words


def test_the_colab_notebook_runs(wheel, venv, root, tmp_path, monkeypatch):
    shutil.copy(wheel, tmp_path)
    monkeypatch.setenv("PATH", f"{venv}/bin:{os.defpath}")
    notebook = nbformat.read(root / "examples/colab.ipynb", as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    shown = str([cell.get("outputs") for cell in notebook.cells])
    for words in "25,203 cycles", "32 sectors for each request", "Next cause", "total: 0 of 10":
        assert words in shown
