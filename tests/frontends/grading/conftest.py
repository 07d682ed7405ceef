import json
import shutil

import pytest


class Lab:
    """A lab's folder as an instructor has it, and a student's file apart from it."""

    def __init__(self, archsim, root, folder, name):
        self._archsim = archsim
        self.folder = shutil.copytree(root / "labs" / name, folder / "source")
        (key,) = (root / "keys" / name).iterdir()
        self.key = key.read_text()
        self.starter = (self.folder / key.name).read_text()
        self.submission = folder / "submission" / key.name
        self.submission.parent.mkdir()

    def amend(self, old, new):
        path = self.folder / "assignment.toml"
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new, 1))

    def keep_first_part(self):
        path = self.folder / "assignment.toml"
        path.write_text("[[part]]".join(path.read_text().split("[[part]]")[:2]))
        return self

    def grade(self, text, *options):
        if text is not None:
            self.submission.write_text(text)
        files = self.folder / "assignment.toml", self.submission.parent
        return json.loads(self._archsim("grade", *files, "--format", "json", *options))

    def refuses(self, text):
        """The reason why it gets nothing."""
        results = self.grade(text)
        assert results["score"] == 0
        assert {test["status"] for test in results["tests"]} == {"failed"}
        return results["tests"][0]["output"]


@pytest.fixture
def lab(archsim, root, tmp_path):
    return lambda name: Lab(archsim, root, tmp_path, name)
