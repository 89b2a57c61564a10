"""Names for branches, folders and trailers, made from arbitrary text."""

import json
import re
import unicodedata
from collections.abc import Callable
from hashlib import sha256
from itertools import count

from loopdeck.agents.run.git.checkout import Checkout

_LONGEST = 40


def slug(words: str) -> str:
    plain = unicodedata.normalize("NFKD", words).encode("ascii", "ignore").decode().lower()
    return "-".join(re.findall("[a-z0-9]+", plain))[:_LONGEST].rstrip("-") or "work"


def unique(name: str, is_taken: Callable[[str], bool]) -> str:
    candidates = (name if number == 1 else f"{name}-{number}" for number in count(1))
    return next(candidate for candidate in candidates if not is_taken(candidate))


def branches(checkout: Checkout) -> list[str]:
    return checkout.git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split("\n")


def new_branch(checkout: Checkout, name: str) -> str:
    """Git keeps branches as files, so no name can be both a branch and a folder of branches."""
    taken = [f"{branch.lower()}/" for branch in branches(checkout)]
    if name.partition("/")[0] + "/" in taken:
        name = name.replace("/", "-")
    return unique(name, lambda free: any(branch.startswith(f"{free}/") for branch in taken))


def trailer(loop_id: str, key: str) -> str:
    digest = sha256(json.dumps([loop_id, key]).encode()).hexdigest()[:12]
    return f"Loopdeck-Work: {slug(key)} {digest}"
