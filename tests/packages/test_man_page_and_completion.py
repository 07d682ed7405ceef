"""Both are held to what the program itself prints."""

import re
import subprocess

import pytest

COMPLETE = """
source "$1"
COMP_LINE=$2 COMP_POINT=${#2} COMP_WORDBREAKS=$' =:'
_archsim
((${#COMPREPLY[@]} == 0)) || printf '%s\\n' "${COMPREPLY[@]}"
"""


@pytest.fixture
def options(archsim):
    """The flags of each command."""
    commands = re.findall(r"^  (\w+) +[A-Z]", archsim("--help"), re.MULTILINE)
    assert {"run", "sweep", "scalesim"} <= set(commands)
    helps = {command: archsim(command, "--help-all") for command in commands}
    return {
        command: set(",".join(re.findall(r"^  (-\S+)", text, re.MULTILINE)).split(",")) - {""}
        | {"--help"}
        for command, text in helps.items()
    }


@pytest.fixture
def presets(archsim):
    return {line.split()[0] for line in archsim("machines").splitlines()}


@pytest.fixture
def settings(archsim, presets):
    text = "".join(archsim("machines", preset) for preset in presets)
    return set(re.findall(r"\]\n(\S+) = ", text))


@pytest.fixture
def complete(executable, tmp_path):
    def offers(line):
        words = ["bash", "-c", COMPLETE, "bash", executable.parent / "archsim.bash", line]
        done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, check=True)
        assert done.stderr == ""
        return set(done.stdout.splitlines())

    return offers


def test_the_man_page_has_everything(executable, options, presets, settings):
    # It has the levels of one spatial machine, which stand for any others.
    settings = {key for key in settings if not re.match(r"level\.(?!buffer\.)", key)}
    words = ["groff", "-man", "-ww", "-Tascii", "-P-cbou", executable.parent / "archsim.1"]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    assert done.stderr == ""
    assert "@" not in done.stdout
    sections = re.split(r"^   archsim (\w+)$", done.stdout, flags=re.MULTILINE)
    described = dict(zip(sections[1::2], sections[2::2], strict=True))
    assert described.keys() == options.keys()
    for command, flags in options.items():
        assert flags - {"--help"} <= set(re.split(r"[\s,]+", described[command]))
    assert "array.dataflow" in settings
    assert presets | settings | {"llama3-8b", "mlp.trace"} <= set(re.split(r"[\s,]+", done.stdout))


def test_completion_has_everything(complete, options, presets, settings):
    assert complete("archsim ") == options.keys()
    for command, flags in options.items():
        assert complete(f"archsim {command} -") == flags
    assert complete("archsim -") == options["run"] | {"--version"}
    assert complete("archsim --machine ") == complete("archsim machines ") == presets
    assert complete("archsim --set ") == {f"{key}=" for key in settings}


@pytest.mark.parametrize(
    ("line", "offers"),
    [
        ("archsim sw", {"sweep"}),
        ("archsim --arch ", {"cpu", "gpu", "tpu", "spatial"}),
        ("archsim --arch=t", {"tpu"}),
        ("archsim --verify --mod", {"--model"}),
        ("archsim run --model res", {"resnet50", "resnet152"}),
        ("archsim --dtype b", {"bf16"}),
        ("archsim --trace ml", {"mlp.trace"}),
        ("archsim --trace my\\ ", {"my net.onnx"}),
        ("archsim import my", {"my net.onnx", "my_results"}),
        ("archsim scalesim -p my", {"my_results"}),
        ("archsim --set array.data", {"array.dataflow="}),
        ("archsim --set array.dataflow=", {"ws", "os", "is", "best"}),
        ("archsim --set=memory.warm=t", {"true"}),
        ("archsim sweep --vary array.dataflow=ws,o", {"ws,os"}),
        ("archsim compare --machines gpu,textbook-t", {"gpu,textbook-tpu"}),
        ("archsim --jobs ", set()),
        ("archsim --set cores=", set()),
        ("archsim nonsense -", set()),
    ],
)
def test_completion_offers(complete, tmp_path, line, offers):
    (tmp_path / "my net.onnx").touch()
    (tmp_path / "my_results").mkdir()
    assert complete(line) == offers
