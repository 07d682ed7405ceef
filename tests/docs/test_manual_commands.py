"""Follows each page of the manual in an empty folder, as a reader would.

| on a page | must |
|---|---|
| an `sh` block, or a whole `archsim` command inline | succeed, or be in RUN_ELSEWHERE |
| "N cycles" in a command's comment | be in its output |
| a block after a paragraph that ends in "`NAME.EXT`:" | serve as that file |
| a block that starts with "$ " | be that command's output, or its error |
| any other block | be output of the page's commands, a workload or a machine file; or be in UNRUN |

Quoted output may leave lines out. Labs 1 to 7 are followed by test_lab_keys.py.
"""

import os
import re
import shlex
import subprocess

import manual
import pytest
from readers_files import bring
from terminal import Terminal, split_commands

THIS_FILE = "tests/docs/test_manual_commands.py"

# How a command starts: the file that runs it, and the words there that show it.
RUN_ELSEWHERE = {
    r"scripts/test\b": (".ci/run", "scripts/test"),
    r"SHAPES=(?s:.*)scripts/margins": (THIS_FILE, "def test_margins_takes_shapes_and_a_machine"),
    r"scripts/package$": ("tests/packages/test_debian.py", "scripts/package"),
    r"scripts/build$": ("scripts/test", "scripts/build"),
    r"sudo apt install \./build": ("tests/packages/test_debian.py", "def test_apt_can_install"),
    r"sudo apt install g\+\+": ("tests/packages/test_install.py", "def test_the_manual_names"),
    r"pip (install (\.|dist/)|wheel)": ("tests/packages/test_pip.py", "def test_a_wheel"),
    r"pip install git\+": ("tests/packages/test_pip.py", "def test_a_git_url"),
    r"scripts/build --web$": ("tests/packages/conftest.py", '"--web"'),
    r"scripts/build --portable$": ("tests/packages/test_portable_wheel.py", '"--portable"'),
    r"npm install --global": ("tests/packages/test_npm.py", "def test_the_package_runs"),
    r"pip install archsim-": ("tests/packages/test_portable_wheel.py", "def test_it_runs"),
    r"cmake --install ": ("tests/packages/test_install.py", "def test_cmake_installs"),
}

# Pages in another language, and the tests that follow them.
FOLLOWED_ELSEWHERE = {
    "docs/library.md": "tests/plugins/test_library_page.py",
    "docs/plugins.md": "tests/plugins/test_plugins_page.py",
    "docs/python.md": "tests/frontends/python/test_cluster.py",
}

# A page and how a block starts: why no command can make or take it.
UNRUN = {
    ("docs/architecture.md", "reader -> "): "a diagram",
    ("docs/architecture.md", "struct Gate"): "C++, which test_library_page.py compiles",
    ("docs/how-to/grade.md", "#!/bin/bash"): "scripts for Gradescope's own machine",
    ("docs/labs/11-mapping.md", "out[k]"): "a formula",
    ("docs/energy.md", "voltage, over"): "a formula",
    ("docs/attention.md", "for each tile"): "an algorithm in words",
    ("docs/programs.md", "parallel m in"): "part of a program",
    ("docs/logs.md", "timed ops"): "times that were measured on one host",
}

PAGES = [
    name
    for name in manual.page_names()
    if name not in FOLLOWED_ELSEWHERE and not re.match(r"docs/labs/[1-7]-", name)
]
PLACEHOLDER = re.compile(r"\b[A-Z]+\b|\.\.\.")
WHOLE_COMMAND = re.compile(r"archsim (.*--(trace|model) \S|(machines|--help|--version)\b)")
NAMES_A_FILE = re.compile(r"`([\w-]+\.(?:trace|toml|csv|json|cfg|yaml|cu))`:$")
JSON_OUTLINE = re.compile(r'\s*\{ "schema"')


def elsewhere(command):
    return next((start for start in RUN_ELSEWHERE if re.match(start, command)), None)


def commands_of(code):
    if code.inline:
        whole = WHOLE_COMMAND.match(code.text) and not PLACEHOLDER.search(code.text)
        return [code.text] if whole else []
    return split_commands(code.text) if code.language in ("sh", "bash") else []


def lines_missing(quoted, output):
    """Columns may be spaced otherwise, and "..." stands for what is left out."""
    shown = {" ".join(line.split()) for line in output.splitlines()}
    lines = (" ".join(line.split()) for line in quoted.splitlines())
    return [line for line in lines if line and not line.startswith("...") and line not in shown]


def loads(code, terminal):
    arch = re.search(r"program arch=(\w+)", code.text)
    reader = f"--arch {arch[1]} --trace -" if arch else "import -"
    if code.language == "toml":
        (terminal.folder / "block.toml").write_text(code.text)
        reader = "machines block.toml"
    return terminal.run(f"archsim {reader} <<<{shlex.quote(code.text)}").status == 0


def run_command(command, terminal):
    bring(command, terminal)
    output = terminal.must_run(command).output
    for promise in re.findall(r"#.*?([\d,]+ cycles)", command.splitlines()[-1]):
        assert re.search(rf"\b{promise}", output), f"{command}\ngives:\n{output}"
    return output


def follow(page, terminal):
    screen, quotations = "", []
    for code in page.code:
        if commands := commands_of(code):
            for command in commands:
                screen += "" if elsewhere(command) else run_command(command, terminal)
        elif code.inline:
            continue
        elif code.text.startswith("$ "):
            command = split_commands(code.text[2:])[0]
            bring(command, terminal)
            output = terminal.run(command).output
            quoted = code.text[2 + len(command) :]
            assert quoted.strip(), f"{command} quotes no output, so it belongs in an sh block"
            assert lines_missing(quoted, output) == [], f"{command}\ngives:\n{output}"
        else:
            if name := NAMES_A_FILE.search(code.introduction):
                (terminal.folder / name[1]).write_text(code.text)
                blocks = [each.text for each in page.code if not each.inline]
                if any(f" {name[1]}" in text or f"={name[1]}" in text for text in blocks):
                    continue
            quotations.append(code)
    faults = []
    for code in quotations:
        missing = lines_missing(code.text, screen)
        excused = any(name == page.name and code.text.startswith(start) for name, start in UNRUN)
        if missing and not (excused or JSON_OUTLINE.match(code.text) or loads(code, terminal)):
            faults += [f"{page.name}:{code.line} is no workload, and no command printed:", *missing]
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("name", PAGES)
def test_a_reader_can_follow(name, executable, tmp_path):
    follow(manual.read(name), Terminal(executable, tmp_path))


def test_commands_said_to_run_elsewhere_do(root):
    for runner, words in RUN_ELSEWHERE.values():
        assert words in (root / runner).read_text()
    for page, runner in FOLLOWED_ELSEWHERE.items():
        assert (root / page).name in (root / runner).read_text()


def test_no_exception_is_out_of_date():
    blocks = [(name, code) for name in PAGES for code in manual.read(name).code if not code.inline]
    used = {elsewhere(command) for _, code in blocks for command in commands_of(code)}
    assert set(RUN_ELSEWHERE) - used == set()
    for page, start in UNRUN:
        assert any(name == page and code.text.startswith(start) for name, code in blocks), start


def test_margins_takes_shapes_and_a_machine(root, executable):
    """The manual's own shapes take minutes."""
    done = subprocess.run(
        [root / "scripts/margins", "tpu-v1 cores=1"],
        env=os.environ | {"ARCHSIM": str(executable), "SHAPES": "64x64x64 100x30x50"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert "| `tpu-v1 cores=1` | 2 |" in done.stdout


TINY = "archsim --machine textbook-tpu --trace tiny"


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (f"```sh\n{TINY} --colour | grep time\n```", "unknown option"),
        (f"See `{TINY} --colour`.", "unknown option"),
        ("```sh\nmake lunch\n```", "command not found"),
        (f"```sh\n{TINY}  # 4 cycles\n```", "gives:"),
        (f"`{TINY}` prints:\n\n```\ntime 15 ns, 15 cycles\n```", "no command printed"),
        (f"```\n$ {TINY}\ntime 15 ns, 15 cycles\n```", "gives:"),
        (f"```\n{TINY}\n```", "no command printed"),
        ("```\ngemm m=4 n=4 depth=4\n```", "no workload"),
        ('```toml\nextends = "tpu-v0"\n```', "no workload"),
    ],
)
def test_a_wrong_page_fails(text, complaint, executable, tmp_path):
    with pytest.raises(AssertionError, match=complaint):
        follow(manual.parse("docs/new.md", text), Terminal(executable, tmp_path))
