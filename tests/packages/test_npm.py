"""The WebAssembly command line, installed by npm outside the checkout."""

import gzip
import json
import os
import shutil
import subprocess

import numpy as np
import pytest
from random_runs import random_runs

pytestmark = pytest.mark.packages


@pytest.fixture(scope="module")
def installed(site, shell, tmp_path_factory):
    prefix = tmp_path_factory.mktemp("npm")
    shell("npm", "install", "--global", "--offline", "--prefix", prefix, site / "archsim.tgz")
    return prefix / "bin/archsim"


@pytest.fixture
def both(installed, executable, tmp_path):
    """Runs a command on the two builds, which must give the same status and bytes."""

    def run(*words, stdin=b"", status=0):
        native, web = (
            subprocess.run([program, *words], input=stdin, cwd=tmp_path, capture_output=True)
            for program in (executable, installed)
        )
        assert (web.returncode, web.stderr) == (native.returncode, native.stderr), words
        assert native.returncode == status, native.stderr
        assert web.stdout == native.stdout, words
        return web.stdout

    return run


def test_the_package_runs_the_main_job(both):
    assert b"25,203 cycles" in both("--arch", "tpu", "--trace", "gemm_1024.trace")


def test_random_runs_give_the_same_bytes(both, tmp_path):
    for trace, words in random_runs(int(os.environ.get("ARCHSIM_SEED", "1")), 8):
        (tmp_path / "run.trace").write_text(trace)
        both(*words, "--format", "json")


def test_every_reader_and_writer_is_there(both, root, tmp_path):
    samples = root / "tests/frontends/importers"
    log = gzip.compress((samples / "samples/onednn_mkl.log").read_bytes())
    both("import", "-", stdin=log)
    both("import", samples / "networks/exported/cnn_dynamo.onnx")
    both("--machine", "textbook-tpu", "--trace", samples / "samples/conv.csv", "--format", "csv")
    both("timeloop", *sorted((root / "tests/frontends/timeloop/samples").glob("*.yaml")))
    both("--machine", "textbook-tpu", "--trace", "tiny", "--format", "html")
    both("--machine", "textbook-tpu", "--trace", "tiny", "--vcd", "/dev/stdout", "-o", "/dev/null")
    both("grade", root / "labs/mapping/assignment.toml", root / "keys/mapping")


def test_errors_are_the_same(both, tmp_path):
    (tmp_path / "caf\u00e9 1.trace").write_text("\ngemm m=4 n=4 depth=4\n")
    both("--arch", "tpu", "--trace", "caf\u00e9 1.trace", status=2)
    both("--arch", "tpu", "--trace", "missing.trace", status=2)
    both("--arch", "tpu", "--trace", "tiny", "-o", "no/folder.json", status=2)


def test_files_are_written_where_the_user_is(installed, shell, tmp_path):
    shell(
        installed,
        "--machine",
        "textbook-tpu",
        "--trace",
        "tiny",
        "--c-out",
        "c.npy",
        "-o",
        "../out.json",
        cwd=tmp_path,
    )
    assert np.load(tmp_path / "c.npy").shape == (4, 4)
    assert json.loads((tmp_path.parent / "out.json").read_text())["total"]["cycles"] == 14
    assert [path.name for path in tmp_path.iterdir()] == ["c.npy"]


ROUNDING = """
__global__ void k(const float* in, float* out) {
  const float x = in[threadIdx.x];
  out[threadIdx.x] = __fdiv_rd(1, x) + __fadd_ru(x, 1e-9f) + ceilf(9 * x);
  out[threadIdx.x] += sinf(x) + __float2int_rd(-x);
}"""


def test_its_own_cuda_compiles_where_there_is_clang(both, installed, shell, tmp_path):
    (tmp_path / "k.cu").write_text(ROUNDING)
    arrays = "array name=in count=999 init=random\narray name=out count=999\n"
    (tmp_path / "k.trace").write_text(f'{arrays}kernel file=k.cu grid=1 block=999 args="in out"')
    job = ["--machine", "t4", "--trace", "k.trace"]
    both(*job, "--save", "out=/dev/stdout", "-o", "/dev/null")
    none = {"ARCHSIM_CLANG": "no-clang", "cwd": tmp_path}
    assert "give a .ptx file" in shell(installed, *job, fails=True, **none)
    assert "tiled" in shell(installed, "--machine", "t4", "--trace", "cuda_transpose", **none)
    assert "needs archsim for Linux" in shell(installed, "cuda", "k.cu", fails=True, cwd=tmp_path)


def test_an_array_beyond_its_memory_is_refused(installed, shell, tmp_path):
    trace = "array name=a count=1073741824\n"
    trace += 'kernel file=scan.cu entry=add_totals grid=1 block=1 args="a a"'
    (tmp_path / "big.trace").write_text(trace)
    said = shell(installed, "--arch", "gpu", "--trace", "big.trace", cwd=tmp_path, fails=True)
    assert "too little memory" in said


def test_paths_of_windows(shell, root, tmp_path):
    shutil.copy(root / "frontends/wasm/js/windows_paths.js", tmp_path / "paths.mjs")
    words = [r"c:\a b\x.trace", r"out=D:\y.npy", r"..\z", "n=8..64:x2", "buffer: k4"]
    script = f"""import {{ fromWindows, toWindows }} from "./paths.mjs";
        const words = {json.dumps(words)}.map(fromWindows);
        console.log(JSON.stringify([...words, toWindows("-I/C:/a")]))"""
    said = json.loads(shell("node", "--input-type=module", "-e", script, cwd=tmp_path))
    assert said == ["/C:/a b/x.trace", "out=/D:/y.npy", "../z", *words[3:], "-IC:/a"]
