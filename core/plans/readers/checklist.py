"""Any other Markdown file with checkboxes. It implies no order."""

import re

from loopdeck.core.plans.items import Item, Source
from loopdeck.core.plans.prose import references_in
from loopdeck.core.plans.readers.boxes import Box, Page

_ID = re.compile(r"#\d{1,9}\b|[A-Z]{1,8}-?\d{1,9}(?:\.\d{1,4})*[a-z]?\b")
# "S3 uploads" and "P1: hurry" begin with no id, so a label has to be set off from the text.
_LABEL = re.compile(
    rf"[*`\[]*(?!P\d[^.\d])({_ID.pattern})(?:[*`\]]+:?|:\**|\s+[—–-]\s|(?<=\d\d)\s)"
)


def read(page: Page) -> Source:
    source = page.source("checklist")
    parents: list[tuple[Box, Item]] = []
    for box in page.boxes:
        label = _LABEL.match(box.text[0])
        item = (
            box.item(source, label[1].lstrip("#"), label.end()) if label else box.item(source, "")
        )
        while parents and (
            parents[-1][0].indent >= box.indent or parents[-1][0].section is not box.section
        ):
            parents.pop()
        if parents:
            item.section = " › ".join(filter(None, (box.section.title, parents[-1][1].title)))
        elif item.section == page.title:
            item.section = ""
        parents.append((box, item))
    known = {item.id for item in source.items if item.id}
    for item in source.items if known else ():
        named = (id.lstrip("#") for id in references_in(f"{item.title} {item.detail}", _ID))
        item.references = [id for id in named if id in known and id != item.id]
    return source
