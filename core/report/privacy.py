"""Keeping prompts, command lines and absolute paths out of text that quotes them."""

import os
import re
from collections.abc import Iterable
from itertools import groupby

from loopdeck.core.text import printable, shorten

PROMPT, COMMAND, PATH = "[prompt]", "[command]", "[path]"

_RUN = 4  # this many words in a row are a quotation
_STEM = 8  # characters by which a key is known, even once it has been cut short
_WORD = re.compile(r"[^\W_]+")
_KEY = re.compile(r"(?!(?:python|pypy|node|sha|base|oauth)\d+$)(?:(?=.*\d).{6,}|.{16,})")
_NAMED_VALUE = re.compile(
    r"(?:(?:pass(?:word|wd|phrase)?|pwd|token|secret|key|auth)[\"']?(?: ?[=:] ?| is )"
    r"|--?[\w-]{0,20}(?:password|token|secret|key) |bearer |://[^\s:/@]{0,99}:)"
    r"(\"[^\"]+\"|'[^']+'|[^\s@]+)",
    re.IGNORECASE,
)
# loopdeck's own sentences around a command, which may by now be neither a gate nor in a run.
_QUOTING = re.compile(
    r"(^|Handed off: )`.{1,20000}`(?= (?:failed|timed out|has not passed))"
    r"|^((?:Timed out after [\w .]+|A program (?:is missing|cannot be executed)|No tests ran"
    r"|Only the first [\d,]+ failures are listed): ).*",
    re.DOTALL,
)
_DEFINITION = re.compile(r' (changed from|no longer runs|no longer has to pass all of) ".*', re.S)
# Why a turn failed is the agent's last output, a commit hook's, or a command that would not start.
_OUTPUT = re.compile(r"( failed \d+ times?): (exit status -?\d+)?.*", re.DOTALL)
_USUAL_ROOTS = {"home", "Users", "root", "tmp", "var", "private", "opt", "mnt", "usr", "etc", "srv"}


class Privacy:
    """Secrets are found by their words, so a change of case or of punctuation hides nothing."""

    def __init__(self, root: str, prompts: Iterable[str], commands: Iterable[str]) -> None:
        self._root = re.compile(rf"(?<![\w.]){re.escape(root)}(?:/|(?![\w.-]))")
        # `/api/users` is a route, so a path must start where this machine's, or most, do.
        roots = "|".join(map(re.escape, sorted({*_USUAL_ROOTS, *os.listdir("/")})))
        self._path = re.compile(
            rf"(?:(?:file://|(?<![\w./~])|(?<=-[A-Za-z]))/(?:{roots})/|(?<!\w)(?:~/|[A-Za-z]:\\))"
            r"[^\s\"'`)]*"
        )
        self._phrases: dict[tuple[str, ...], str] = {}
        self._keys: dict[str, str] = {}
        for label, secrets in ((COMMAND, commands), (PROMPT, prompts)):
            for secret in {*secrets}:
                self._learn(self._without_paths(secret), label)
        self._sizes = sorted({*map(len, self._phrases)})

    def _learn(self, secret: str, label: str) -> None:
        found = list(_WORD.finditer(secret))
        words = [word[0].casefold() for word in found]
        size = min(_RUN, len(words))
        for n in range(len(words) - size + 1 if words else 0):
            quoted = secret[found[n].start() : found[n + size - 1].end()]
            # A file that a command names is no secret where an issue names it too.
            if label is PROMPT or re.search(r"[\s=@]", quoted):
                self._phrases[(*words[n : n + size],)] = label
        self._keys |= {word[:_STEM]: label for word in words if _KEY.fullmatch(word)}
        for value in _NAMED_VALUE.findall(secret):
            parts = _WORD.findall(value.casefold())
            if len("".join(parts)) >= _RUN:
                self._phrases[(*parts[:_RUN],)] = label

    def _without_paths(self, text: str) -> str:
        text = self._root.sub(lambda match: "" if match[0].endswith("/") else ".", text)
        return self._path.sub(PATH, text)

    def text(self, text: str) -> str:
        text = _QUOTING.sub(lambda match: (match[1] or match[2] or "") + COMMAND, text)
        text = self._without_paths(text)
        if not (self._phrases or self._keys):
            return text
        found = list(_WORD.finditer(text))
        words = tuple(word[0].casefold() for word in found)
        labels = [self._keys.get(word[:_STEM], "") for word in words]
        for size in self._sizes:
            for n in range(len(words) - size + 1):
                if label := self._phrases.get(words[n : n + size]):
                    labels[n : n + size] = [label] * size
        parts, position = [], 0
        for label, group in groupby(zip(labels, found, strict=True), key=lambda pair: pair[0]):
            if label:
                hidden = [word for _, word in group]
                parts += [text[position : hidden[0].start()], label]
                position = hidden[-1].end()
        return "".join([*parts, text[position:]])

    def alert(self, message: str) -> str:
        """An alert also quotes the scripts and recipes that a gate reaches."""

        def unquoted(match: re.Match[str]) -> str:
            return " changed" if match[1] == "changed from" else f" {match[1]} {COMMAND}"

        return self.text(_DEFINITION.sub(unquoted, message))

    def blocker(self, text: str) -> str:
        """A handoff may quote an alert, or a turn's output."""
        return self.alert(_OUTPUT.sub(lambda found: ": ".join(filter(None, found.groups())), text))


class Wording:
    """Makes the loop's text fit for a report. With no `privacy`, nothing is left out."""

    def __init__(self, privacy: Privacy | None) -> None:
        self._privacy = privacy
        self.with_commands = privacy is None

    def text(self, text: str | None, limit: int = 400) -> str:
        text = text or ""
        # Cutting comes last, or it could leave half a secret that is no longer recognised.
        return _tidy(self._privacy.text(text) if self._privacy else text, limit)

    def alert(self, message: str) -> str:
        return _tidy(self._privacy.alert(message) if self._privacy else message, 400)

    def blocker(self, text: str) -> str:
        return _tidy(self._privacy.blocker(text) if self._privacy else text, 1000)

    def log(self, text: str) -> str:
        if not self.with_commands:
            return ""
        lines = shorten(text.strip("\n"), 4000).expandtabs().splitlines()
        return "\n".join(map(printable, lines))


def _tidy(text: str, limit: int) -> str:
    return shorten(printable(" ".join(text.split())), limit)
