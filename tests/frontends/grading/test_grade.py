"""Wrong, endless, oversized and cheating submissions, and assignments with mistakes."""

import json
import subprocess

import pytest

DIRECT = "__global__ void direct(int n, const float* in, float* out) {{ {} }}"


@pytest.fixture
def kernels(lab):
    return lab("transpose").keep_first_part()


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (DIRECT.format("out[0] = 1;"), "out[0] is 1, not"),
        (DIRECT.format("out[n * n] = 1;"), "transpose.cu:1: thread (0, 0) of block (0, 0) writes"),
        (DIRECT.format("oops"), "transpose.cu:1:"),
        ("__global__ void other() {}", "direct"),
        ("// " + "x" * 70_000, "over the limit of 64 KiB"),
        ("\0\1\2", "text"),
        (DIRECT.format("__shared__ float a[999999]; a[n] = 1; out[0] = a[threadIdx.x];"), "shared"),
    ],
    ids=["wrong", "fault", "syntax", "entry", "long", "binary", "shared"],
)
def test_a_bad_kernel_gets_nothing(kernels, text, reason):
    assert reason in kernels.refuses(text)


def test_an_endless_kernel_is_stopped(kernels):
    kernels.amend("[variables]", "[limits]\nseconds = 1\n[variables]")
    reason = kernels.refuses(DIRECT.format("for (;;) out[0] += sinf(out[1]);"))
    assert "past the limit of 1 s" in reason


def test_a_kernel_that_wants_too_much_memory_is_stopped(kernels):
    kernels.amend("[variables]", "[limits]\nmemory_mib = 1024\n[variables]")
    text = "__device__ char big[2000000000];" + DIRECT.format("big[n] = 1;")
    assert "1024 MiB" in kernels.refuses(text)


@pytest.mark.parametrize(
    "include",
    [
        '#include "reference.cu"',
        '#include "{folder}/reference.cu"',
        "#include <../../../../../../..{folder}/reference.cu>",
        '#define PATH "source/reference.cu"\n#include PATH',
    ],
)
def test_the_reference_cannot_be_included(kernels, include):
    reason = kernels.refuses(include.format(folder=kernels.folder))
    assert "file not found" in reason
    assert "plain" not in reason


def test_standard_headers_can_be_and_host_code_never_runs(kernels, tmp_path):
    host = f"""
    #include <cstdio>
    #include <vector>
    static FILE* made = std::fopen("{tmp_path}/ran", "w");
    int main() {{ std::fopen("{tmp_path}/ran", "w"); }}"""
    assert kernels.grade(kernels.key + host)["score"] == 2
    assert not (tmp_path / "ran").exists()


def test_a_link_to_the_reference_or_a_missing_file_gets_nothing(kernels):
    assert "one file called transpose.cu" in kernels.refuses(None)
    kernels.submission.symlink_to(kernels.folder / "reference.cu")
    assert "no link" in kernels.refuses(None)


def test_files_beside_the_submission_change_nothing(kernels):
    for name in "transpose.trace", "reference.cu", "gpu.toml", "assignment.toml":
        (kernels.submission.parent / name).write_text(kernels.starter)
    assert "wrong" in kernels.refuses(kernels.starter)


def test_a_file_as_windows_saves_it_in_a_folder_of_its_own(kernels):
    inner = kernels.submission.parent / "my work/Transpose.CU"
    inner.parent.mkdir()
    inner.write_bytes(kernels.key.replace("\n", "\r\n").encode("utf-16"))
    assert kernels.grade(None)["score"] == 2


def test_the_seed_changes_the_inputs_and_not_a_students_size(kernels):
    empty = DIRECT.format("")
    before = kernels.grade(empty, "--student", "Ada ")
    kernels.amend("seed = 1", "seed = 2")
    after = kernels.grade(empty, "--student", "ada")
    assert before["output"] == after["output"]
    assert before["tests"][0]["output"] != after["tests"][0]["output"]


def test_results_are_gradescopes_and_feedback_is_text(kernels, archsim, tmp_path):
    kernels.submission.write_text("#error <b>bold</b>")
    said = archsim("grade", "source/assignment.toml", kernels.submission, "-o", "results.json")
    results = json.loads((tmp_path / "results.json").read_text())
    assert "total: 0 of 2" in said
    assert results["output_format"] == results["test_output_format"] == "text"
    assert set(results["tests"][0]) == {"name", "score", "max_score", "status", "output"}
    archsim(
        "grade", "source/assignment.toml", kernels.submission, "-o", kernels.submission, status=2
    )
    assert kernels.submission.read_text() == "#error <b>bold</b>"


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("c=8", "c=4", "conv.trace:2: this is not the problem"),
        ("name=all_pes", "name=other", "no op with name=all_pes"),
        (' mapping="buffer: p16 q16 k4 c2 r3 s3 k4@x c4@y"', "", "no mapping of your own"),
        ("p16 q16 k4 c2", "p16 q16 k4", "conv.trace:2:"),
        ("k4 c2 r3 s3 k4@x", "c2 r3 s3 k16@x", "conv.trace:2:"),
        ("# Any", "array name=a init=secret.npy\n#", "may have no array"),
    ],
)
def test_a_mapping_cannot_change_the_problem(lab, old, new, reason):
    own = lab("mapping").keep_first_part()
    assert reason in own.refuses(own.key.replace(old, new, 1))


def test_only_the_mapping_is_taken_and_credit_can_be_partial(lab):
    own = lab("mapping")
    assert own.grade(own.key.replace("mapping=", "dtype=int4 b_density=0.1 mapping=")) == own.grade(
        own.key
    )
    weaker = own.key.replace(
        "k2 p4 q16 p4@x r3@y; registers: k8 c8", "k4 c2 p4 q16 p4@x r3@y; registers: k4 c4"
    )
    last = own.grade(weaker)["tests"][-1]
    assert "is 35,104" in last["output"]
    assert last["score"] == 2.84  # 4 x (60,000 - 35,104) / (60,000 - 25,000)


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("vector.lanes", "area.scale", "you may not set 'area.scale'"),
        ("rows = 64", "rows = 63", "array.rows may be 8..256:8, not '63'"),
        ("rows = 64", 'rows = "64 --set area.scale=0"', "array.rows may be"),
        ('"base.toml"', '"../../keys/accelerator/design.toml"', "it must extend 'base.toml'"),
        ("count = 2", "count = 3", "must be at most 16. So this part gets no points"),
        ("count = 2", "count 2", "design.toml:8: this is not TOML"),
    ],
)
def test_a_machine_keeps_to_its_budget(lab, old, new, reason):
    own = lab("accelerator").keep_first_part()
    assert reason in own.refuses(own.key.replace(old, new))


@pytest.mark.parametrize(
    ("added", "reason"),
    [
        ('initial $readmemh("expected.hex", partial);', "may not use '$readmemh'"),
        ('initial $display("PASS");', "may not use '$display'"),
        ('`include "../source/mesh.v"', "may not use '`include'"),
        ("initial mesh_tb.CYCLES = 0;", "iverilog fails on it"),
        ("initial #3 mesh_tb.cycle = 999;", "stopped the bench"),
        (
            "assign out = mesh_tb.expected[mesh_tb.cycle];",
            "in cycle 10, column 3 of out is xxxxxxxx",
        ),
        ("reg x = 0; initial forever x = !x;", "past the limit of 1 s"),
    ],
)
def test_verilog_reaches_nothing_but_its_ports(lab, added, reason):
    own = lab("verilog").keep_first_part()
    own.amend("seconds = 10", "seconds = 1" if "forever" in added else "seconds = 30")
    assert reason in own.refuses(own.key.replace("  genvar r, c;", f"{added}\ngenvar r, c;"))


ASSIGNMENT = """title = "By hand"
hand_in = "program"
file = "answer.trace"
machine = "textbook-gpu"
problem = "problem.trace"
[[part]]
name = "all"
points = 1
[[part.goal]]
measure = "memory.dram.*.read_bytes + cycles"
relative = true
at_most = 1
points = 1
"""


@pytest.fixture
def program(archsim, tmp_path):
    (tmp_path / "a.toml").write_text(ASSIGNMENT)
    (tmp_path / "problem.trace").write_text("gemm m=32 n=32 k=32 dtype=fp32")
    return archsim("lower", "--machine", "textbook-gpu", "--trace", "problem.trace")


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("", "", "It is right"),
        ("fma ", "# ", "its result is wrong"),
        ("address=0x0", "address=0x0 home=cache", "A must be declared as"),
        ("address=0x0", "address=0x0 order=col", "A must be declared as"),
        ("address=0x0", "address=0x0 home=fused", "home=fused"),
        ("A role=a shape=32x32 dtype=fp32", "A role=a shape=32x32 dtype=tf32", "declared as"),
        ("program ", "gemm m=1 n=1 k=1\nprogram ", "one program and nothing else"),
        ("program ", "kernel file=scan.cu\nprogram ", "may have no kernel"),
    ],
)
def test_a_program_must_solve_the_problem(archsim, program, tmp_path, old, new, reason):
    (tmp_path / "answer.trace").write_text(program.replace(old, new))
    results = json.loads(archsim("grade", "a.toml", "answer.trace", "-o", "-"))
    assert reason in results["tests"][0]["output"]
    assert results["score"] == (0 if old else 2)


def test_an_op_or_a_smaller_program_is_no_answer(archsim, program, tmp_path):
    smaller = "gemm m=32 n=32 k=8 dtype=fp32"
    archsim(
        "lower", "--machine", "textbook-gpu", "--trace", "-", "-o", "answer.trace", stdin=smaller
    )
    assert "this is not the problem" in archsim("grade", "a.toml", "answer.trace")
    assert "one program" in archsim("grade", "a.toml", "problem.trace")


@pytest.mark.parametrize(
    ("old", "new", "error"),
    [
        ("relative", "realtive", "a.toml:11: unknown key 'realtive'"),
        ("+ cycles", "+ cylces", "a.toml:9: the report has no figure"),
        ("at_most = 1", "at_most = 1\nnone_at = 0.5", "a.toml:9: none_at must be above"),
        ("points = 1", "points = -1", "a.toml:8: points must be 0 or more"),
        ('"program"', '"essay"', "a.toml:2: unknown hand_in"),
        ("textbook-gpu", "textbook", "unknown machine"),
        ('"problem.trace"', '"gone.trace"', "gone.trace"),
    ],
)
def test_the_instructors_mistake_costs_the_student_nothing(
    executable, program, tmp_path, old, new, error
):
    (tmp_path / "a.toml").write_text(ASSIGNMENT.replace(old, new))
    (tmp_path / "answer.trace").write_text(program)
    command = [executable, "grade", "a.toml", "answer.trace", "-o", "results.json"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert error in done.stderr
    assert not (tmp_path / "results.json").exists()
