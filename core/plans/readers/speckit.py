"""spec-kit's `tasks.md`."""

import re
from dataclasses import dataclass, field
from itertools import islice

from loopdeck.core.plans.items import Item, Source
from loopdeck.core.plans.ordering import Front, joined
from loopdeck.core.plans.prose import references_in
from loopdeck.core.plans.readers.boxes import Page, Section, labelled

_ID = re.compile(r"T-?\d{1,9}(?:[a-zA-Z]\d?|\.\d{1,4})?\b")
_TAGS = r"(?:[\s*`]*\[(?:P|[\w-]{0,12}US[\w ,+/-]{1,20})\]`?)*"
LEAD = re.compile(rf"({_TAGS})[\s*`\[]*({_ID.pattern}(?:-\w{{1,6}}\b)?)[*`\]:.]*({_TAGS})")
HEADED = re.compile(r"^#{2,6} [*\[]*T\d{3}", re.M)  # tasks that are headings, without boxes
_OTHER_ID = re.compile(r"\**([A-Z]{2,6}-?\d{2,9})\b[*:]*")
_STORY = re.compile(r"(?:\bUS-?|User Story )(\d{1,4})", re.I)
_MOST_REFERENCES = 1000  # ranges multiply a short text
_NUMBERED = re.compile(r"\W*[^\W\d]{1,12} ?\d")  # "Phase 3", in any language


@dataclass
class _Phase:
    heading: Section
    steps: list[list[Item]] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)  # each task's story, or ""

    def story(self, *, by_tags: bool) -> str:
        if named := _STORY.search(self.heading.title):
            return named[1]
        return self.tags[0] if by_tags and len(set(self.tags)) == 1 else ""


def read(page: Page) -> Source:
    source = page.source("speckit")
    source.title = re.sub(r"^(Implementation )?Tasks?\s*[:—–-]\s*", "", page.title)
    phases: dict[Section, _Phase] = {}
    tests = {section: labelled(section.lines, "independent test") for section in page.sections}
    together: Section | None = None  # where the run of [P] tasks under way stands
    owner: tuple[int, Section, Item] | None = None
    checks = []
    for box in page.boxes:
        if not (lead := LEAD.match(box.text[0])):
            other = _OTHER_ID.match(box.text[0])
            item = box.item(source, other[1], other.end()) if other else box.item(source, "")
            if owner and box.indent > owner[0] and box.section is owner[1]:
                item.section = owner[2].title
                item.implied.append(owner[2])
                continue
            if (heading := _phase_of(box.section)) in phases:
                together = _place(phases[heading], item, together, box.section)
            else:
                checks.append(item)
            continue
        item, tags = box.item(source, lead[2], lead.end()), lead[1] + lead[3]
        owner, heading = (box.indent, box.section, item), _phase_of(box.section)
        phase = phases.setdefault(heading, _Phase(heading))
        phase.tags.append(story[1] if (story := _STORY.search(tags)) else "")
        item.verification = item.verification or tests[box.section] or tests[heading]
        named = islice(references_in(f"{item.title} {item.detail}", _ID), _MOST_REFERENCES)
        item.references = [id for id in named if id != item.id]
        is_parallel = "[P]" in box.text[0]
        together = _place(phase, item, together, box.section if is_parallel else None)
    _order(list(phases.values()), _stories_needed(page)).then(checks)
    return source


def _place(
    phase: _Phase, item: Item, together: Section | None, section: Section | None
) -> Section | None:
    """A heading ends a run of [P] tasks, since tests are to be written before what they test."""
    if section and section is together:
        phase.steps[-1].append(item)
    else:
        phase.steps.append([item])
    return section


def _phase_of(section: Section) -> Section:
    """The outermost numbered heading below the title, or else the outermost of any kind."""
    chain = [section]
    while (above := chain[-1].above) and above.level > 1:
        chain.append(above)
    return next((s for s in reversed(chain) if _NUMBERED.match(s.title)), chain[-1])


def _stories_needed(page: Page) -> dict[str, list[str]]:
    """From lines such as `**User Story 3 (P2)**: Depends on US2`."""
    needed: dict[str, list[str]] = {}
    for section in page.sections:
        for line in section.lines:
            subject, _, rest = line[:500].partition(":")
            said = re.match(r"[\s*]*(?:depends on|requires)([^(.;]*)", rest, re.I)
            if said and (story := _STORY.search(subject)):
                needed.setdefault(story[1], []).extend(_STORY.findall(said[1]))
    return needed


def _order(phases: list[_Phase], needed: dict[str, list[str]]) -> Front:
    """Stories branch from the phase before them, and the next other phase waits for them all."""
    trunk = Front()
    branches: dict[str, Front] = {}
    # Tags stand in for a translated heading, unless the phases are layers that stories cut across.
    tags = [tag for phase in phases for tag in set(phase.tags) if tag]
    by_tags = len(tags) == len(set(tags))
    for phase in phases:
        if story := phase.story(by_tags=by_tags):
            earlier = [branches[s] for s in (story, *needed.get(story, ())) if s in branches]
            start = joined(earlier) if earlier else trunk
            branches[story] = start.through(phase.steps)
        else:
            trunk = (joined(branches.values()) if branches else trunk).through(phase.steps)
            branches = {}
    return joined(branches.values()) if branches else trunk
