from pathlib import Path

import pytest

LABS = sorted(path.parent.name for path in Path(__file__).parents[3].glob("labs/*/assignment.toml"))


def most(results):
    return sum(test["max_score"] for test in results["tests"])


@pytest.mark.parametrize("name", LABS)
def test_the_key_gets_full_marks_and_the_starter_does_not(lab, name):
    own = lab(name)
    results = own.grade(own.key)
    assert results["score"] == most(results) >= 10
    assert own.grade(own.starter)["score"] <= 0.1 * most(results)


@pytest.mark.parametrize("name", ["reduce", "sgemm", "transpose"])
def test_the_key_gets_them_at_every_students_size(lab, name):
    own = lab(name)
    sizes = set()
    for student in "id-c", "id-m":
        results = own.grade(own.key, "--student", student)
        assert results["score"] == most(results)
        sizes.add(results["output"])
    assert len(sizes) == 2


def test_every_lab_to_build_is_there(root):
    pages = [path.stem.split("-", 1) for path in root.glob("docs/labs/*-*.md")]
    assert sorted(name for number, name in pages if int(number) >= 8) == LABS
    assert sorted(path.name for path in (root / "keys").iterdir() if path.is_dir()) == LABS


def test_a_lab_is_copied_once_and_never_over_work(archsim, root, tmp_path):
    assert archsim("lab").split() == sorted([*LABS, "warps"])
    archsim("lab", "sgemm")
    for file in (root / "labs/sgemm").iterdir():
        assert (tmp_path / "sgemm" / file.name).read_text() == file.read_text()
    (tmp_path / "sgemm/sgemm.cu").write_text("mine")
    archsim("lab", "sgemm", status=2)
    assert (tmp_path / "sgemm/sgemm.cu").read_text() == "mine"
