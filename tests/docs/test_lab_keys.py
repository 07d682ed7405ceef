"""Works each lab in an empty folder, and holds its answer key to the results.

docs/labs/3-cpu-caches.md is answered by answers/cpu_caches.py, whose ANSWERS has a function for
each numbered question. A function asserts the claims that it makes, and returns its text.
scripts/lab-keys rewrites the keys.
"""

import importlib
import os
import re
import textwrap
from pathlib import Path

import manual
import pytest
from terminal import Terminal, split_commands

pytest.register_assert_rewrite("answers")
tools = importlib.import_module("answers.tools")

LABS = sorted(path.name for path in manual.ROOT.glob("docs/labs/[1-7]-*.md"))


def reflow(text):
    blocks = []
    for paragraph in re.split(r"\n\s*\n", text.strip()):
        lines = [line.strip() for line in paragraph.splitlines()]
        if not lines[0].startswith("|"):
            lines = textwrap.wrap(" ".join(lines), 100, break_on_hyphens=False)
            assert not any(re.match(r"[-+*>] |\d+\. ", line) for line in lines), "reads as a list"
        blocks.append("\n".join(line.replace("~", " ") for line in lines))
    return "\n\n".join(blocks)


def write_key(lab, terminal):
    page = manual.read(f"docs/labs/{lab}")
    module = importlib.import_module("answers." + Path(lab).stem.split("-", 1)[1].replace("-", "_"))
    questions = [heading for heading in page.headings if re.match(r"\d+\. ", heading)]
    answers = dict(zip(questions, module.ANSWERS, strict=True))
    parts = [
        f"# Key to {page.headings[0][0].lower()}{page.headings[0][1:]}",
        f"The questions are in [the lab](../docs/labs/{lab}). `scripts/lab-keys` writes this page.",
    ]
    steps = []
    for heading in page.headings:
        outcomes = [
            terminal.must_run(command)
            for code in page.code
            if code.heading == heading and code.language == "sh"
            for command in split_commands(code.text)
        ]
        if heading in answers:
            steps.append(tools.Step(terminal, outcomes, steps.copy()))
            parts += [f"## {heading}", reflow(answers[heading](steps[-1]))]
    return "\n\n".join(parts) + "\n"


@pytest.mark.parametrize("lab", LABS)
def test_the_key_is_true_and_current(lab, executable, tmp_path):
    key = write_key(lab, Terminal(executable, tmp_path))
    stored = manual.ROOT / "keys" / lab
    if os.environ.get("ARCHSIM_REWRITE_KEYS"):
        stored.write_text(key)
    assert stored.read_text() == key, "its claims hold, but its text differs: run scripts/lab-keys"


def test_every_key_has_a_lab():
    assert sorted(path.name for path in manual.ROOT.glob("keys/[1-7]-*.md")) == LABS
