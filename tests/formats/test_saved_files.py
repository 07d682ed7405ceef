"""What earlier builds read and wrote still works. README.md has the promises."""

import csv
import io
import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
import tomllib

SETS = sorted(path.parent for path in Path(__file__).parent.glob("v*/*/commands.txt"))
# These say what was run, and no correction of a model can change them.
IDENTITY = {"schema", "engine", "arch", "machine", "name", "kind", "count", "dtype", "varied"}
IDENTITY |= {"batch", "m", "n", "k", "macs", "bytes", "ok"}
# These are migrated: the file opens, and a note names what took their place.
REMOVED = {"power.tensor_clock", "power.fma_clock", "kernel.split_k_us"}
COUNT = re.compile(r"(^|\.)(cycles$|breakdown\.|instructions\.|memory\.\w+\.\w+\.)")


def commands(pattern):
    """The folder, arguments and saved output of each command whose output's name matches."""
    found = []
    for folder in SETS:
        for line in (folder / "commands.txt").read_text().splitlines():
            if words := shlex.split(line, comments=True):
                _, *arguments, _, name = words
                if re.fullmatch(pattern, name):
                    found.append(pytest.param(folder, arguments, name, id=f"{folder.name}/{name}"))
    return pytest.mark.parametrize(("folder", "arguments", "name"), found)


@pytest.fixture
def outputs(archsim, tmp_path, folder, arguments, name):
    """The saved output, and today's from the same command on the saved inputs."""
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    return (folder / name).read_text(), archsim(*arguments)


def flatten(value, path=""):
    if isinstance(value, dict):
        for key, item in value.items():
            yield from flatten(item, f"{path}.{key}" if path else key)
    else:
        yield path, value


def kind_of(value, path):
    if type(value) is int and COUNT.search(path):
        return "whole number"
    return "number" if type(value) in (int, float) else type(value).__name__


def differences(old, new, path=""):
    """Where `new` lacks a field of `old`, has it in another type, or is about other work."""
    if kind_of(old, path) != kind_of(new, path):
        yield f"{path} was a {kind_of(old, path)}, and is a {kind_of(new, path)}"
    elif path.rsplit(".", 1)[-1] in IDENTITY and not isinstance(old, dict) and old != new:
        yield f"{path} was {old}, and is {new}"
    elif isinstance(old, dict):
        for key, value in old.items():
            place = f"{path}.{key}" if path else key
            if key in new:
                yield from differences(value, new[key], place)
            elif key not in REMOVED:
                yield f"{place} is gone"
    elif isinstance(old, list):
        if path.endswith(("ops", "rows", "runs")) and len(old) != len(new):
            yield f"{path} had {len(old)} items, and has {len(new)}"
        for index, items in enumerate(zip(old, new, strict=False)):
            yield from differences(*items, f"{path}[{index}]")


def read_csv(text):
    def value(cell):
        return json.loads(cell) if re.fullmatch(r"true|false|-?\d[\d.e+-]*", cell) else cell

    rows = csv.DictReader(io.StringIO(text))
    return rows.fieldnames, [
        {key: value(cell) for key, cell in row.items() if cell} for row in rows
    ]


@commands(r".*\.json")
def test_json_keeps_its_fields(outputs):
    assert list(differences(*map(json.loads, outputs))) == []


@commands(r".*\.csv")
def test_csv_keeps_its_columns(outputs):
    (old_columns, old_rows), (columns, rows) = map(read_csv, outputs)
    assert list(differences({"rows": old_rows}, {"rows": rows})) == []
    assert set(old_columns) <= set(columns)


@commands(r".*\.lowered\.json")
def test_a_program_runs_the_same_instructions(outputs):
    old, new = map(json.loads, outputs)
    assert new["total"]["verify"]["ok"]
    for before, now in zip(old["ops"], new["ops"], strict=True):
        assert before["instructions"].items() <= now["instructions"].items()


@commands(r".*\.trace")
def test_a_printed_trace_has_a_saved_result(outputs, folder, name):
    assert outputs[1].startswith("archsim-trace ")
    assert f"--trace {name} " in (folder / "commands.txt").read_text()


@pytest.mark.parametrize(
    "path",
    [path for folder in SETS for path in sorted(folder.glob("*.toml"))],
    ids=lambda path: f"{path.parent.name}/{path.name}",
)
def test_a_machine_file_loads_whole(archsim, path):
    saved = dict(flatten(tomllib.loads(path.read_text())))
    saved.pop("extends", None)
    loaded = dict(flatten(tomllib.loads(archsim("machines", path))))
    gone = REMOVED & (saved.keys() - loaded.keys())
    assert {key: loaded.get(key) for key in saved if key not in gone} == {
        key: value for key, value in saved.items() if key not in gone
    }
    if gone:
        report = json.loads(archsim("--machine", path, "--trace", "tiny", "--format", "json"))
        assert all(any(f"{key} is gone" in note for note in report["notes"]) for key in gone)


def domains(listing):
    """What each setting takes, from the brackets above it: unit, words, and least and most."""
    found = {}
    for text, key in re.findall(r"\[([^][]*)\]\n([\w.]+) =", listing):
        unit, _, values = text.rpartition("; ")
        ends = re.search(r"([\d.e+-]+) to ([\d.e+-]+)$", values)
        words = set() if ends else set(re.findall(r"[\w./]+", values))
        found[key] = (unit, words, tuple(map(float, ends.groups())) if ends else None)
    return found


@commands(r".*\.toml")
def test_settings_keep_their_units_choices_and_ranges(outputs):
    old, new = map(domains, outputs)
    assert (
        len(old) == len(re.findall(r"^[\w.]+ =", outputs[0], re.M)) - 3
    )  # name, arch, description
    for key, (unit, words, ends) in old.items():
        if key in REMOVED:
            continue
        new_unit, new_words, new_ends = new[key]
        assert (key, new_unit) == (key, unit)
        assert words <= new_words, key
        assert not ends or new_ends[0] <= ends[0] <= ends[1] <= new_ends[1], key


@commands("presets.txt")
def test_presets_stay(outputs):
    old, new = ({line.split()[0] for line in text.splitlines() if line} for text in outputs)
    assert "textbook-tpu" in old
    assert old - new == set()


def offered(help_text):
    """Each command, each of its options, and each word that an option lists."""
    found, command = set(), ""
    for line in help_text.splitlines():
        if re.fullmatch(r"\w+", line):
            command = line
        elif option := re.match(r" +(-[\w,-]+)(?: ([a-z0-9]+\|[a-z0-9|]+))?", line):
            for flag in option[1].split(","):
                found |= {(command, flag, word) for word in ["", *(option[2] or "").split("|")]}
    return found


@commands("help.txt")
def test_options_stay(outputs, archsim):
    old = {each for each in offered(outputs[0]) if each[0]}
    assert ("run", "--engine", "rtl") in old
    names = {command for command, _, _ in old}
    new = offered("".join(f"{name}\n{archsim(name, '--help-all')}" for name in names))
    assert old - new == set()


@pytest.mark.parametrize(
    ("now", "complaint"),
    [
        ({"ops": [{"m": 4, "cycles": 99, "seconds": 1.5, "more": 1}]}, None),
        ({"ops": [{"m": 4, "cycles": 14}]}, "ops[0].seconds is gone"),
        ({"ops": [{"m": 4, "cycles": 14.5, "seconds": 1}]}, "was a whole number"),
        ({"ops": [{"m": 4, "cycles": 14, "seconds": "1"}]}, "was a number, and is a str"),
        ({"ops": [{"m": 5, "cycles": 14, "seconds": 1}]}, "m was 4, and is 5"),
        ({"ops": []}, "had 1 items"),
    ],
)
def test_a_correction_passes_and_a_break_does_not(now, complaint):
    found = list(differences({"ops": [{"m": 4, "cycles": 14, "seconds": 1}]}, now))
    assert complaint in found[0] if complaint else found == []
