"""From a file to a sound plan. The format is told from the content, never from the name."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from loopdeck.core.errors import BadInput, explain
from loopdeck.core.plans.items import Source, require_room
from loopdeck.core.plans.readers import beads, boxes, checklist, kiro, ralph, speckit, taskmaster
from loopdeck.core.plans.repairs import repair
from loopdeck.core.store.codec import too_large

_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)
_JSON_START = re.compile(r'\s*(\{|\[\s*[{\]"]|//|/\*)')
_FENCED_JSON = re.compile(r"(\s*)```\w*(\n[{\[](?:(?!\n```).)*)\n```", re.S)
_RECORD_LINE = re.compile(r'^\{.{0,200}?"id"\s*:', re.M)
_FORMATS = "ralph, Task Master, beads, spec-kit or Kiro, or a Markdown list of `- [ ]` boxes"


def read_plan(path: Path, tag: str | None = None) -> Source:
    try:
        return parse(_text_of(path), tag)
    except BadInput as error:
        end = "" if str(error).endswith("?") else "."
        raise BadInput(f"Cannot import {path}: {error}{end}") from None
    except OSError as error:
        raise BadInput(f"Cannot import {explain(error)}.") from None


def _text_of(path: Path) -> str:
    size = path.stat().st_size
    if not path.is_file():
        raise BadInput("it is not a file. Name the plan itself, such as tasks.md or prd.json")
    if excess := too_large(size):
        raise BadInput(excess)
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BadInput(f"line {line} is not UTF-8. Save the file as UTF-8") from None


def parse(text: str, tag: str | None = None) -> Source:
    if not text.strip():
        raise BadInput("it is empty")
    if (nul := text.find("\0")) >= 0:
        line = text.count("\n", 0, nul) + 1
        raise BadInput(f"line {line} has a NUL byte. Save the file as UTF-8 text")
    if fenced := _FENCED_JSON.fullmatch(text.rstrip()):  # pasted from a chat
        text = fenced[1] + fenced[2]
    source = (_JSON_START.match(text) and _from_json(text, tag)) or _from_markdown(text)
    if tag is not None and source.format != taskmaster.FORMAT:
        raise BadInput(f"--tag is for Task Master, and this is a {source.format} plan")
    repair(source)
    if not source.items:
        because = f" ({source.warnings[0]})" if source.warnings else ""
        raise BadInput(f"it has no tasks{because}. A plan is from {_FORMATS}")
    return source


def _from_json(text: str, tag: str | None) -> Source:
    try:
        document = _DECODER.decode(text)
    except RecursionError:
        raise BadInput("its JSON is nested too deeply") from None
    except json.JSONDecodeError as error:
        if _has_beads(text):
            return beads.read(_records(text))
        place = f"line {error.lineno}, column {error.colno}"
        raise BadInput(f"{place} is not valid JSON ({error.msg})") from None
    if isinstance(document, list) and any(
        isinstance(e, dict) and "issue_type" in e for e in document
    ):
        return beads.read((f"$[{index}]", entry) for index, entry in enumerate(document))
    if source := ralph.read(document) or taskmaster.read(document, tag):
        return source
    if beads.is_bead(document):
        return beads.read([("line 1", document)])
    raise BadInput("its JSON has no list of `userStories` or `tasks`")


def _has_beads(text: str) -> bool:
    """A broken document may have records on lines of their own too, but opens with a bracket."""
    if re.match(r"\s*(\[|\{\s*\n|\{[^\n]*\[\s*\n)", text):
        return False
    return any(beads.is_bead(record) for _, record in _records(text))


def _records(text: str) -> Iterator[tuple[str, object]]:
    lines = [(n, line) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
    require_room(len(lines))
    for number, line in lines:
        try:
            yield f"line {number}", _DECODER.decode(line)
        except (ValueError, RecursionError):
            yield f"line {number}", None


def _from_markdown(text: str) -> Source:
    page = boxes.scan(text)
    if not page.boxes and _RECORD_LINE.search(text) and _has_beads(text):
        return beads.read(_records(text))  # it opens with a conflict marker, or with prose
    ids = sum(bool(speckit.LEAD.match(box.text[0])) for box in page.boxes)
    # A checklist may number its headings too, but has boxes under them and marks none with [P].
    if not ids and speckit.HEADED.search(text) and (not page.boxes or "[P]" in text):
        return speckit.read(boxes.scan(text, speckit.LEAD))
    numbers = sum(bool(kiro.NUMBER.match(box.text[0])) for box in page.boxes)
    # Lists of criteria can outnumber the tasks, so a quarter of the boxes is enough.
    if ids >= max(numbers, len(page.boxes) / 4, 1):
        return speckit.read(page)
    cites = (kiro.REQUIREMENTS.match(line) for box in page.boxes for line in box.below)
    if numbers >= max(len(page.boxes) / 4, 1) or any(cites):
        return kiro.read(page)
    return checklist.read(page)
