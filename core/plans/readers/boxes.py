"""The checkboxes of a Markdown file, with the headings and text around them.

Read by line rather than as CommonMark, which takes a box that is indented too far for code.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from loopdeck.core.loop.vocabulary import TaskStatus
from loopdeck.core.plans.items import Item, Source, require_room
from loopdeck.core.text import shorten

_BOX = re.compile(
    r"(?:>\s?)*(?:[-*+•–]|\d{1,9}[.)]|#{2,6})\s*\[(\s{0,3}|\s?[xXхХ×~/!?>✓✔✅❌-]\ufe0f?\s?)\](?!\()"
    r"(\\?\*(?=\s))?\s*"
)
_HEADING = re.compile(r"(#{1,6})\s+(.*)")
_FENCE = re.compile(r"(?:[-*+]\s+)?(`{3,}(?=[^`]*$)|~{3,})")
_BULLET = re.compile(r"(?:[-*+]|\d{1,9}[.)])\s")
_CODE_OR_COMMENT = re.compile(r"`[^`]*`|<!--")
_LABELLED = re.compile(r"(?:[-*+]\s+)?[*_]*([^:*_]{1,30})[*_]*:[*_]*\s*(.*)")
_BREAK = re.compile(r"[-*_=]{3,}$|\*\*|[>|]")
_LONGEST_HEADING = 200
_DONE_MARKS = frozenset("xXхХ×✓✔✅")


@dataclass(eq=False)
class Section:
    title: str = ""
    level: int = 0
    above: "Section | None" = None
    lines: list[str] = field(default_factory=list)  # those that belong to no box


@dataclass(slots=True)
class Box:
    line: int
    indent: int
    mark: str
    optional: bool
    section: Section
    text: list[str]  # as wrapped
    below: list[str] = field(default_factory=list)

    def item(self, source: Source, id: str, skip: int = 0) -> Item:
        """Add it to the plan, without the `skip` characters that held its id."""
        title = " ".join([self.text[0][skip:], *self.text[1:]]).replace("**", "", 8)
        title = title.lstrip(" :—–").removeprefix("- ").removeprefix(". ")
        item = Item(f"line {self.line}", id, title, "\n".join(self.below), self.section.title)
        item.verification = labelled(self.below, "done when", "verif", "validation", "acceptance")
        source.add(item)
        if self.mark in _DONE_MARKS:
            item.status = TaskStatus.DONE
        elif self.mark == "/" or (self.mark == "-" and source.format == "kiro"):
            item.status = TaskStatus.RUNNING
        elif self.mark:
            item.put_off = f"[{self.mark}]"
        elif said := re.search(r"\b(SKIPPED|DEFERRED)\b|(?i:[(\[](skipped|deferred)\b)", title):
            item.put_off = (said[1] or said[2]).lower()
        return item


@dataclass
class Page:
    title: str = ""
    boxes: list[Box] = field(default_factory=list)
    sections: list[Section] = field(default_factory=lambda: [Section()])
    unclosed: tuple[int, str] | None = None  # the line and kind of what hides the rest

    def source(self, format: str) -> Source:
        source = Source(format, self.title)
        if self.unclosed:
            line, kind = self.unclosed
            source.warn(f"line {line}", f"this {kind} is never closed, so the rest is left out")
        return source


def labelled(lines: list[str], *labels: str) -> str:
    """What follows the first of these labels, as in `**Independent Test**: ...`."""
    for line in lines:
        if (match := _LABELLED.match(line.strip())) and match[1].lower().startswith(labels):
            return match[2].rstrip("_* ")
    return ""


def scan(text: str, task_heading: re.Pattern[str] | None = None) -> Page:
    """A heading that matches `task_heading` counts as a box."""
    page = Page()
    box: Box | None = None
    wrapping = False  # the line before was the box's own
    for number, line, is_code in _visible(text, page):
        content, section = line.lstrip(), page.sections[-1]
        indent = len(line) - len(content)
        if task_heading and (match := _HEADING.match(content)) and task_heading.match(match[2]):
            ticked = re.search(r"✅|✓|\[[xX]\]", match[2])
            content = f"### [{'x' if ticked else ' '}] {match[2]}" if not is_code else content
        if not content:
            wrapping = False
        elif not is_code and (match := _BOX.match(content)):
            mark, words = match[1].strip(" \xa0\ufe0f"), content[match.end() :]
            wrapping = content[0] != "#"  # all that follows a heading belongs to it
            box = Box(number, indent if wrapping else -1, mark, bool(match[2]), section, [words])
            page.boxes.append(box)
            require_room(len(page.boxes))
        elif not is_code and indent < 4 and (match := _HEADING.match(content)):
            box, level = None, len(match[1])
            while section.above and section.level >= level:
                section = section.above
            title = shorten(match[2].replace("**", "").rstrip("# "), _LONGEST_HEADING)
            page.sections.append(Section(title, level, section))
            if level == 1 and not page.title and not page.boxes:
                page.title = title
        elif box and wrapping and not is_code and _continues(content, indent > box.indent):
            box.text.append(content)
        elif box and indent > box.indent:
            wrapping = False
            box.below.append(line[min(indent, box.indent + 2) if box.indent >= 0 else 0 :])
        else:
            box = None
            if not is_code:
                section.lines.append(content)
    return page


def _continues(content: str, indented: bool) -> bool:
    if _BULLET.match(content) or _BREAK.match(content):
        return False
    return (indented or content[0].islower()) and not re.match(r"[*_]*[A-Z][\w ]{1,20}:", content)


def _visible(text: str, page: Page) -> Iterator[tuple[int, str, bool]]:
    """Each line's number, its text outside comments, and whether it is fenced."""
    fence, commented = "", False
    for number, line in enumerate(text.split("\n"), 1):
        line = line.rstrip().expandtabs(4)
        content = line.lstrip()
        if fence:
            if content.startswith(fence) and not content.strip(fence[0]):
                fence, page.unclosed = "", None
            yield number, line, True
        elif not commented and (opening := _FENCE.match(content)):
            fence, page.unclosed = opening[1], (number, "code fence")
            yield number, line, True
        else:
            if commented or "<!--" in line:
                line, commented = _uncommented(line, commented)
                page.unclosed = (page.unclosed or (number, "comment")) if commented else None
            yield number, line, False


def _uncommented(line: str, commented: bool) -> tuple[str, bool]:
    kept: list[str] = []
    at = 0
    while True:
        if commented:
            if (end := line.find("-->", at)) < 0:
                return "".join(kept).rstrip(), True
            at, commented = end + 3, False
        if not (match := _CODE_OR_COMMENT.search(line, at)):
            return "".join([*kept, line[at:]]).rstrip(), False
        commented = match[0] == "<!--"
        kept.append(line[at : match.start() if commented else match.end()])
        at = match.end()
