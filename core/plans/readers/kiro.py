"""Kiro's `tasks.md`."""

import re

from loopdeck.core.plans.items import Item, Source
from loopdeck.core.plans.ordering import Front
from loopdeck.core.plans.readers.boxes import Box, Page, labelled

NUMBER = re.compile(
    r"\**(?:Task )?(\d{1,6}(?:\.\d{1,6}[a-z]?)+|\d{1,6}[a-z]?(?=[.:]))[.:]?(?:\*\*|\s|$)"
)
REQUIREMENTS = re.compile(r"^- [_*]+Requirements?:", re.M)


def read(page: Page) -> Source:
    """Top to bottom, except that a parent with no work of its own closes after its children."""
    source = page.source("kiro")
    source.title = re.sub(r"^Implementation Plan\s*[:—–-]?\s*", "", page.title)
    front = Front()
    parents: list[tuple[Box, Item]] = []
    for box in page.boxes:
        number = NUMBER.match(box.text[0])
        item = box.item(source, number[1], number.end()) if number else box.item(source, "")
        if box.optional:
            item.title += " (optional)"
        if met := labelled(box.below, "requirement", "validates").removeprefix("Requirements "):
            item.verification = item.verification or f"It meets requirements {met}"
        while parents and not _holds(*parents[-1], box, item):
            front = front.then(_group(*parents.pop()))
        if parents:
            item.section = parents[-1][1].title
        if box.below:
            front = front.then([item])
        parents.append((box, item))
    front.through(_group(*parent) for parent in reversed(parents))
    return source


def _group(box: Box, item: Item) -> list[Item]:
    return [] if box.below else [item]


def _holds(outer: Box, parent: Item, box: Box, item: Item) -> bool:
    if parent.id and item.id:
        return item.id.startswith(f"{parent.id}.")
    return box.indent > outer.indent and box.section is outer.section
