"""What the answers share. In their text, ~ is a space at which no line may break."""

import json
import shlex
from functools import cached_property
from itertools import pairwise

import pytest

KIB, MIB, GIB = 2**10, 2**20, 2**30


class Step:
    """The commands under one question, which have been run as they are written."""

    def __init__(self, terminal, outcomes, earlier):
        self.terminal = terminal
        self.earlier = earlier  # the steps of the questions before this one
        self.screen = "".join(outcome.output for outcome in outcomes)
        self._calls = [call for outcome in outcomes for call in outcome.calls]

    @cached_property
    def reports(self):
        """Each report that the student saw as text, again as JSON."""
        return [
            self.report(call)
            for call in self._calls
            if call[0] not in ("lower", "machines", "import")
            and not {"html", "--array-view"} & set(call)
        ]

    def report(self, call):
        self.terminal.must_run(shlex.join(["archsim", *call, "--format=json", "-o", "key.json"]))
        return json.loads(self.terminal.must_run("cat key.json").output)

    @property
    def totals(self):
        return [report["total"] for report in self.reports]

    @property
    def rows(self):
        return [row for report in self.reports for row in report.get("rows", [])]

    def row(self, **where):
        """The one row with these values; array__rows stands for array.rows."""
        wanted = {key.replace("__", "."): value for key, value in where.items()}
        (found,) = (row for row in self.rows if wanted.items() <= row.items())
        return found

    def replays(self, page):
        return "Next cause" in self.terminal.must_run(f"cat {page}").output

    def settings(self, machine):
        """What `archsim machines` shows a student."""
        trace = ["--machine", machine, "--trace", "tiny"]
        return self.report(trace)["machine"]["config"]


def near(value, percent):
    return pytest.approx(value, rel=percent / 100)


def ceil_div(size, step):
    return -(-size // step)


def rising(values):
    return all(low < high for low, high in pairwise(values))


def table(header, rows):
    def cell(value):
        return f"{value:,}" if isinstance(value, int) else str(value)

    lines = [f"| {header} |", "|" + "---|" * (header.count("|") + 1)]
    return "\n".join(lines + ["| " + " | ".join(map(cell, row)) + " |" for row in rows])


def scaled(value, unit):
    """As the reports print it: four digits and an SI prefix."""
    for power, prefix in zip(range(15, -13, -3), [*"PTGMk", "", *"munp"], strict=True):
        if value >= 10.0**power or prefix == "p":
            return f"{value / 10.0**power:.4g}~{prefix}{unit}"
    raise AssertionError(value)


def time(seconds):
    return scaled(seconds, "s")


def size(count):
    unit, name = next(
        pair for pair in ((GIB, "GiB"), (MIB, "MiB"), (KIB, "KiB")) if count >= pair[0]
    )
    return f"{count / unit:.4g}~{name}"
