"""The bundled kernels against NumPy, random kernels against the host, and whole programs."""

import json
import random
import subprocess

import numpy as np
import pytest


@pytest.fixture
def saved(archsim, tmp_path):
    def run(trace, names, *more):
        saves = [word for name in names.split() for word in ("--save", f"{name}={name}.npy")]
        archsim("--arch", "gpu", "--trace", trace, *saves, *more)
        return [np.load(tmp_path / f"{name}.npy") for name in names.split()]

    return run


def test_every_rung_of_sgemm_is_right(archsim, tmp_path, pytestconfig):
    a, b = np.random.default_rng(1).normal(size=(2, 128, 128)).astype(np.float32)
    for name, array in {
        "a": a,
        "b": np.asfortranarray(b),
        "c": a @ b,
        "wrong": a @ b + 0.1,
    }.items():
        np.save(tmp_path / f"{name}.npy", array)
    lines = (pytestconfig.rootpath / "traces/cuda_sgemm.trace").read_text().splitlines()
    kernels = [line for line in lines if line.startswith("kernel")]
    trace = "let tiles=1\narray name=a init=a.npy\narray name=b init=b.npy\n"
    for rung, kernel in enumerate(kernels):
        trace += f"array name=c{rung} count=128*128\n" + kernel.replace(' c"', f' c{rung}"') + "\n"
    expects = [word for rung in range(7) for word in ("--expect", f"c{rung}=c.npy")]
    archsim("--arch", "gpu", "--trace", "-", *expects, stdin=trace)
    archsim("--arch", "gpu", "--trace", "-", "--expect", "c0=wrong.npy", stdin=trace, status=1)


def test_the_other_bundled_kernels_are_right(saved):
    given, out = saved("cuda_transpose", "in out", "--define", "tiles=2")
    assert (out.reshape(64, 64) == given.reshape(64, 64).T).all()
    assert saved("cuda_reduce", "sums", "--define", "parts=2")[0].tolist() == [512, 512, 256, 256]
    given, out = saved("cuda_scan", "in out")
    assert (out == given.cumsum()).all()
    given, bins, again = saved("cuda_histogram", "in bins bins_again", "--define", "n=70000")
    assert bins.tolist() == again.tolist() == np.bincount(given).tolist()
    starts, columns, values, x, *ys = saved("cuda_spmv", "starts columns values x y y_again")
    for y in ys:
        assert np.allclose(y, np.add.reduceat(values * x[columns], starts[:-1]), rtol=1e-4)
    arrays = saved("cuda_attention", "q k v out", "--define", "tiles=2", "--define", "heads=2")
    q, k, v, out = (array.reshape(2, 128, 32) for array in arrays)
    weights = np.exp(q @ k.transpose(0, 2, 1) / 32**0.5)
    assert np.allclose(out, weights / weights.sum(2, keepdims=True) @ v, rtol=1e-4)


@pytest.mark.parametrize(
    ("command", "work", "measured"),
    [
        (
            "a100-sxm-80gb --trace cuda_transpose --set memory.warm=true",
            2**23,
            [1188, 215, 530, 1168],
        ),
        ("v100-sxm2 --trace cuda_reduce", 2**27, [190, 297, 394, 738, 855]),
        (
            "rtx-a6000 --trace cuda_sgemm --define tiles=32",
            2**37,
            [309, 1987, 2980, 8475, 15972, 18237, 21779],
        ),
    ],
)
def test_each_rung_of_a_ladder_is_near_the_real_chips(archsim, command, work, measured):
    ops = json.loads(archsim("--machine", *command.split(), "--format", "json"))["ops"]
    assert [work / op["seconds"] / 1e9 for op in ops] == pytest.approx(measured, rel=0.25)


def expression(pick, depth):
    """Of unsigned values, with nothing that C leaves undefined."""
    if depth == 0:
        return pick.choice(
            ["x", "y", "t", "table[x % 8]", f"{pick.getrandbits(pick.choice([3, 32]))}u"]
        )
    a, b, c = (expression(pick, depth - 1) for _ in range(3))
    forms = [f"{a} {sign} {b}" for sign in "+-*&|^"] + [
        f"{a} / ({b} | 1)",
        f"{a} % ({b} | 1)",
        f"{a} << {b} % 32",
        f"int({a}) >> {b} % 32",
        f"int({a}) < int({b}) ? {c} : {a}",
        f"short({a}) * (signed char)({b})",
        f"int({a}) / int({b} % 99 + 2)",
        f"(1ull * {a} * {b} + {c}) >> 29",
        f"(long long)int({a}) * 77 / ({b} % 9 + 1ll)",
        f"float({a} % 4096) / ({b} % 7 + 1) * 8",
        f"double({a}) / 3",
    ]
    return f"unsigned({pick.choice(forms)})"


def statement(pick, depth):
    value = expression(pick, 2)
    if depth == 0:
        return pick.choice([f"x += {value};", f"y ^= {value};", f"table[y % 8] = {value};"])
    first, second = statement(pick, depth - 1), statement(pick, depth - 1)
    leave = pick.choice(["break", "continue", "return x + 1"])
    loop = f"for (unsigned i = {value} % 5; i > 0; --i)"
    return pick.choice(
        [
            f"{first} {second}",
            f"if ({value} % 3) {{ {first} }} else {{ {second} }}",
            f"{loop} {{ {first} if (x % 4 == 0) {leave}; {second} }}",
        ]
    )


def test_random_kernels_agree_with_the_host(archsim, tmp_path):
    pick, count = random.Random(1), 24
    source = ""
    for number in range(count):
        source += f"""
        __host__ __device__ unsigned f{number}(unsigned t) {{
          unsigned x = t * 2654435761u, y = t, table[8] = {{1, 2, 3}};
          {statement(pick, 3)}
          return x ^ y ^ table[t % 8];
        }}
        __global__ void k{number}(unsigned* out) {{ out[threadIdx.x] = f{number}(threadIdx.x); }}"""
    source += "\nint main() { unsigned* out; cudaMallocManaged(&out, 400); int same = 0;\n"
    for number in range(count):
        source += f"k{number}<<<1, 100>>>(out);\n"
        source += f"for (int t = 0; t < 100; ++t) same += out[t] == f{number}(t);\n"
    (tmp_path / "random.cu").write_text(source + 'printf("%d", same); }')
    assert archsim("cuda", "random.cu") == str(100 * count)


def test_a_program_keeps_its_output_arguments_and_status(archsim, tmp_path):
    (tmp_path / "a b;$(c).cu").write_text(r"""
    #include <iostream>
    struct Pair { char tag; double by; };
    __constant__ int offset;
    __global__ void scale(Pair pair, float* x) {
      x[threadIdx.x] = x[threadIdx.x] * pair.by + offset;
      printf("%c", pair.tag);
    }
    int main(int, char** words) {
      float host[2] = {1, 2}, *device, ms;
      const int five = 5;
      cudaEvent_t start, end;
      cudaEventCreate(&start), cudaEventCreate(&end), cudaMalloc(&device, 8);
      cudaMemcpy(device, host, 8, cudaMemcpyHostToDevice), cudaMemcpyToSymbol(offset, &five, 4);
      cudaEventRecord(start);
      scale<<<1, 2>>>({'!', 3}, device);
      cudaEventRecord(end), cudaEventElapsedTime(&ms, start, end);
      cudaMemcpy(host, device, 8, cudaMemcpyDeviceToHost);
      std::cout << words[1] << ' ' << host[1] << ' ';
      std::cout << cudaMemcpy(host, device, 12, cudaMemcpyDeviceToHost) << ' ' << ms;
      return 7;
    }""")
    *words, ms = archsim("cuda", "a b;$(c).cu", "-o", "r.json", "--", "-x", status=7).split()
    assert words == ["!!-x", "11", "1"]
    ops = json.loads((tmp_path / "r.json").read_text())["ops"]
    assert [op["kind"] for op in ops] == ["copy", "copy", "kernel", "copy"]
    assert float(ms) == pytest.approx(ops[2]["seconds"] * 1e3, rel=1e-4)


def test_a_loop_with_no_end_is_found(executable, tmp_path):
    (tmp_path / "k.cu").write_text(
        "__global__ void k(int* a, int n) {\nwhile (n != 7) n += 2 * threadIdx.x;\n*a = n; }"
    )
    trace = 'array name=a count=1\nkernel file=k.cu grid=999 block=64 args="a 0"'
    command = [executable, "--arch", "gpu", "--trace", "-"]
    done = subprocess.run(
        command, input=trace, text=True, cwd=tmp_path, capture_output=True, check=False
    )
    assert done.returncode == 1
    assert done.stderr.startswith("k.cu:2: thread ")
    assert "loop with no end" in done.stderr


def test_the_page_has_the_source_as_text_and_the_lanes(archsim, browser, tmp_path):
    line = "if (threadIdx.x < 5) a[threadIdx.x] = 1;  // </td><script>alert(1)</script>"
    (tmp_path / "k.cu").write_text(f"__global__ void k(int* a) {{\n{line}\n}}")
    trace = "array name=a count=5\nkernel file=k.cu grid=1 block=32 args=a"
    archsim("--machine", "textbook-gpu", "--trace", "-", "-o", "page.html", stdin=trace)
    browser.open(tmp_path / "page.html", 1280)
    assert line in [
        cell.text for cell in browser.find_elements("css selector", ".profile td.source")
    ]
    lanes = browser.execute_script("""
      const slider = document.querySelector("#replay input");
      return Array.from({ length: Number(slider.max) }, (_, cycle) => {
        slider.value = cycle;
        slider.dispatchEvent(new Event("input"));
        return document.querySelectorAll(".replay-mask i").length;
      });""")
    assert set(lanes) - {0} == {32, 5}
    assert browser.console_errors() == []


def test_a_loop_of_launches_computes_every_one(archsim, tmp_path):
    (tmp_path / "loop.cu").write_text(r"""
    __global__ void add(const int* from, int* to) { to[threadIdx.x] = from[threadIdx.x] + 1; }
    int main() {
      int *a, *b;
      cudaMallocManaged(&a, 128), cudaMallocManaged(&b, 128), a[31] = 0;
      for (int turn = 0; turn < 20; ++turn) add<<<1, 32>>>(a, b), add<<<1, 32>>>(b, a);
      printf("%d", a[31]);
    }""")
    assert archsim("cuda", "loop.cu", "-o", "r.json") == "40"
    cycles = [op["cycles"] for op in json.loads((tmp_path / "r.json").read_text())["ops"]]
    assert len(cycles) == 40
    assert set(cycles[2:]) == {cycles[2]}


def test_a_kernel_after_a_loop_finds_what_the_last_turn_left(archsim, tmp_path):
    """The L2 holds one of the two arrays."""
    trace = "".join(f"array name={name} count=65536\n" for name in ("x", "y", "out"))
    (tmp_path / "k.cu").write_text(
        "__global__ void k(float* a, float* out, int at) {"
        "out[at] = a[blockIdx.x * 256 + threadIdx.x]; }"
    )
    launch = 'kernel file=k.cu grid=256 block=256 args="{} out {}"\n'.format

    def last_cycles(turns):
        stdin = trace + (launch("x", 0) + launch("y", 0)) * turns + launch("y", 1)
        words = ["--arch", "gpu", "--set", "l2.kib=320", "--trace", "-", "--format", "json"]
        return json.loads(archsim(*words, stdin=stdin))["ops"][-1]["cycles"]

    assert last_cycles(1) == last_cycles(2) == last_cycles(5)


def test_a_repeated_launch_sees_what_the_host_changed(archsim, tmp_path):
    (tmp_path / "loop.cu").write_text(r"""
    __global__ void twice(int* a) { a[1] = 2 * a[0]; }
    int main() {
      int* a;
      cudaMallocManaged(&a, 8);
      for (int turn = 0; turn < 18; ++turn) {
        a[0] = turn / 6 % 2 + 1;
        twice<<<1, 1>>>(a);
        printf("%d", a[1]);
      }
    }""")
    assert archsim("cuda", "loop.cu") == "222222444444222222"


def test_occupancy_and_pitched_memory(archsim, tmp_path):
    """An A100's SM holds 2,048 threads, 32 blocks and 164 KiB, and the chip has 108 SMs."""
    (tmp_path / "ask.cu").write_text(r"""
    #include <initializer_list>
    __global__ void mark(char* rows, size_t pitch) { rows[threadIdx.x * pitch + 1] = '-'; }
    int main() {
      int blocks, grid, block;
      for (auto [threads, bytes] : {int2{32, 0}, int2{768, 0}, int2{32, 48000}, int2{2000, 0}}) {
        cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, mark, threads, bytes);
        printf("%d ", blocks);
      }
      cudaOccupancyMaxPotentialBlockSize(&grid, &block, mark);
      char text[] = "abcdef", *rows;
      size_t pitch;
      cudaMallocPitch(&rows, &pitch, 3, 2);
      cudaMemcpy2D(rows, pitch, text, 3, 3, 2, cudaMemcpyHostToDevice);
      mark<<<1, 2>>>(rows, pitch);
      cudaMemcpy2D(text, 3, rows, pitch, 3, 2, cudaMemcpyDeviceToHost);
      printf("%d %d %s", grid, block, text);
    }""")
    assert archsim("cuda", "ask.cu") == "32 2 3 0 216 1024 a-cd-f"
