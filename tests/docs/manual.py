"""Reads the manual's pages: their code blocks, inline code, headings and links."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[2]


@dataclass
class Code:
    text: str
    line: int
    heading: str
    language: str = ""
    inline: bool = False
    introduction: str = ""  # the paragraph before a block


@dataclass
class Page:
    name: str  # its path from the project's root
    headings: list[str] = field(default_factory=list)
    code: list[Code] = field(default_factory=list)
    links: list[str] = field(default_factory=list)

    def anchors(self) -> set[str]:
        """As GitHub makes them; a repeated heading gets a number."""
        slugs = Counter(
            re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in self.headings
        )
        return {f"{slug}-{n}" if n else slug for slug, times in slugs.items() for n in range(times)}


def parse(name: str, text: str) -> Page:
    page = Page(name)
    heading = paragraph = previous = ""
    line = 0
    for token in MarkdownIt().enable("table").parse(text):
        line = token.map[0] + 1 if token.map else line
        children = token.children or []
        if previous == "heading_open":
            heading = "".join(child.content for child in children)
            page.headings.append(heading)
        if token.type in ("fence", "code_block"):
            page.code.append(Code(token.content, line, heading, token.info, introduction=paragraph))
        if token.type in ("inline", "fence"):
            paragraph = token.content if previous == "paragraph_open" else ""
        for child in children:
            if child.type == "code_inline":
                page.code.append(Code(child.content, line, heading, inline=True))
            page.links += [str(child.attrs[key]) for key in ("href", "src") if key in child.attrs]
        previous = token.type
    return page


def read(name: str) -> Page:
    return parse(name, (ROOT / name).read_text())


def page_names() -> list[str]:
    paths = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/**/*.md"))]
    return [path.relative_to(ROOT).as_posix() for path in paths]
