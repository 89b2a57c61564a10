"""`prd.json`, from ralph and ralph-tui."""

import re
from itertools import groupby

from loopdeck.core.loop.vocabulary import TaskStatus
from loopdeck.core.plans.items import Item, Source
from loopdeck.core.plans.ordering import Front
from loopdeck.core.plans.prose import references_in
from loopdeck.core.plans.readers import fields

_LISTS = ("userStories", "user_stories", "stories", "features", "items")
_NEEDS = ("dependsOn", "depends_on", "dependencies", "blockedBy")
_CRITERIA = ("acceptanceCriteria", "acceptance_criteria", "acceptance", "steps")
_ID = re.compile(r"[A-Z]{1,8}-\d{1,9}[a-z]?\b")


def read(document: object) -> Source | None:
    path = "$"
    if isinstance(document, dict) and isinstance(document.get("prd"), dict):
        path, document = "$.prd", document["prd"]
    if isinstance(document, list):
        return _stories(Source("ralph"), path, document) if _are_stories(document) else None
    if not isinstance(document, dict):
        return None
    for key in (*_LISTS, "tasks"):
        stories = document.get(key)
        if isinstance(stories, list) and (key in _LISTS[:3] or _are_stories(stories)):
            name = fields.text(document, "project", "name", "title", "projectName")
            purpose = fields.text(document, "description") or fields.text(document, "branchName")
            title = ": ".join(filter(None, (name, purpose)))
            return _stories(Source("ralph", title), f"{path}.{key}", stories)
    return None


def _are_stories(entries: list[object]) -> bool:
    marks = {"passes", "dependsOn", _CRITERIA[0]}
    records = [entry for entry in entries if isinstance(entry, dict)]
    return any(marks & r.keys() for r in records) and not any("subtasks" in r for r in records)


def _stories(source: Source, path: str, stories: object) -> Source:
    priorities: dict[Item, float] = {}
    states_needs = False
    for place, story in fields.entries(source, path, stories):
        title = fields.text(story, "title", "name", "story")
        detail = fields.texts(story, "description", "notes")
        item = source.add(Item(place, fields.scalar(story.get("id")), title, detail))
        item.verification = fields.text(story, *_CRITERIA)
        passes = story.get("passes")
        if passes is True or fields.scalar(passes).lower() in ("true", "yes", "1"):
            item.status = TaskStatus.DONE
        else:
            fields.set_status(source, item, fields.text(story, "status"))
        item.references = fields.ids(story, *_NEEDS) or [
            id
            for id in references_in(fields.text(story, "notes"), _ID)
            if id.partition("-")[0] == item.id.partition("-")[0]
        ]
        states_needs = states_needs or any(key in story for key in _NEEDS)
        priorities[item] = fields.priority(source, item, story)
    source.items.sort(key=priorities.__getitem__)
    if not states_needs:  # classic ralph writes each story to build on those before it
        Front().through(list(step) for _, step in groupby(source.items, priorities.__getitem__))
    return source
