"""The commands of a shell script whose failure fails the script."""

import re
from dataclasses import dataclass, field
from itertools import takewhile
from posixpath import join, normpath

from loopdeck.core.verify.tokens import Kind, is_assignment, tokenize

_VARIABLE = re.compile(r"\$(?:(\w+|[@*])|\{(\w+|[@*])(?::?-([^{}]*))?\})")
_SELECTING_VARIABLE = re.compile(r"ADDOPTS|GOFLAGS|SKIP|(?:^|_)(?:ONLY|FILTER|GREP)(?:$|_)")
_KEYWORDS = {"if", "then", "elif", "else", "fi", "do", "done", "while", "until", "{", "}", "!"}
_FAILS = re.compile(r"(?:exit|return) (?!0$).*|false|die\b.*|fail\b.*|\w+=.*")
_LONGEST_VALUE = 4000
_MOST_CONDITIONS = 8  # of each kind, since every command gets a copy
ERREXIT = re.compile(r"[-+](?=[a-z]*e)[a-z]++")


@dataclass
class Link:
    argv: list[str]
    folder: str  # relative to the project's root
    conditions: list[str]  # what may keep it from running in full


def selecting(variables: dict[str, str]) -> list[str]:
    """The environment variables that choose what a tool checks."""
    found = variables.items()
    return [f"{name}={value}" for name, value in found if _SELECTING_VARIABLE.search(name)]


@dataclass
class _Command:
    words: list[str] = field(default_factory=list)
    end: str = "\n"  # the operator after it


def _commands(script: str) -> list[_Command]:
    commands = [_Command()]
    is_target = False
    for token in tokenize(script):
        if token.kind is Kind.CONTROL:
            # A line may break after an operator.
            if commands[-1].words or token.text != "\n":
                commands[-1].end = token.text
                commands.append(_Command())
        elif token.kind is Kind.WORD and not is_target:
            commands[-1].words.append(token.text)
        is_target = token.kind is Kind.REDIRECT
    return commands


def plain(script: str) -> str:
    """`script` on one line, without its comments, quotes and redirections."""
    parts = (f"{' '.join(one.words)} {one.end}".strip(" ") for one in _commands(script))
    return " ".join(parts).strip().replace(" \n", ";")


def links(script: str, folder: str) -> list[Link]:
    """Raises `BadInput` for a quote that is left open."""
    shell = _Shell(folder, bool(re.match(r"#![^\n]* -[a-z]*e", script)))
    for command in _commands(script):
        shell.run(command)
    return [link for statement in (*shell.sure, shell.last, shell.current) for link in statement]


class _Shell:
    """Follows a script from top to bottom, as if each branch were taken."""

    def __init__(self, folder: str, exits_on_error: bool) -> None:
        self.folders = [folder]  # one for each open subshell
        self.exits_on_error = exits_on_error
        self.pipefail = False
        self.variables = {"@": "", "*": ""}
        self.selectors: dict[str, str] = {}  # those of the variables that choose what is checked
        self.branches: list[str] = []
        self.exits: list[str] = []
        self.sure: list[list[Link]] = []
        self.last: list[Link] = []  # these count only if nothing runs after them
        self.current: list[Link] = []
        self.rescued: list[Link] = []  # left of `||`: these count only if its right side fails
        self.groups = 0
        self.piped = 0  # how many of `current` come before the pipeline that is being read

    def run(self, command: _Command) -> None:
        words = [part for word in command.words for part in self._expand(word)]
        tests = self._enter_branches(words)
        if words:
            keeps_status = "$?" in "".join(words)
            if keeps_status or _FAILS.fullmatch(" ".join(words)):
                self.sure += [self.rescued, self.last if keeps_status else []]
                self.rescued = []
            self.last = []
            self._execute(words)
        self._end(command.end, counts=tests)

    def _expand(self, word: str) -> list[str]:
        def value(match: re.Match[str]) -> str:
            return self.variables.get(match[1] or match[2], match[3] or match[0])

        if _VARIABLE.fullmatch(word):
            return _VARIABLE.sub(value, word).split()
        return [_VARIABLE.sub(value, word)[:_LONGEST_VALUE]]

    def _enter_branches(self, words: list[str]) -> bool:
        """Takes the keywords off `words`, and says whether the rest is a condition."""
        keywords = list(takewhile(_KEYWORDS.__contains__, words))
        del words[: len(keywords)]
        condition = " ".join(words)
        for at, keyword in enumerate(keywords):
            self.groups += (keyword == "{") - (keyword == "}")
            if keyword == "if":
                opening = "if !" if keywords[at + 1 : at + 2] == ["!"] else "if"
                self.branches.append(f"{opening} {condition}"[:_LONGEST_VALUE])
            elif keyword == "fi":
                del self.branches[-1:]
        return "if" in keywords

    def _execute(self, words: list[str]) -> None:
        setting = list(takewhile(lambda w: w in ("export", "local") or is_assignment(w), words))
        own = dict(word.split("=", 1) for word in setting if "=" in word)
        words = words[len(setting) :]
        match words:
            case []:
                self.variables |= own
                for name in filter(_SELECTING_VARIABLE.search, own):
                    if name in self.selectors or len(self.selectors) < _MOST_CONDITIONS:
                        self.selectors[name] = own[name]
            case ["set", *options]:
                self.pipefail |= "pipefail" in options
                for option in options:
                    if option == "errexit" or ERREXIT.fullmatch(option):
                        self.exits_on_error = option[0] != "+"
            case ["cd", target] if not re.search("[$`]", target):
                self.folders[-1] = normpath(join(self.folders[-1], target))[:_LONGEST_VALUE]
            case ["exit"] | ["exit", "0"]:
                self.exits = ["an early exit"]
            case _:
                depth = min(len(self.branches) - self._is_condition(words), _MOST_CONDITIONS)
                conditions = [*self.branches[:depth], *self.exits, *selecting(self.selectors | own)]
                self.current.append(Link(words, self.folders[-1], conditions))

    def _is_condition(self, words: list[str]) -> bool:
        return bool(self.branches) and self.branches[-1].endswith(" ".join(words))

    def _end(self, operator: str, *, counts: bool) -> None:
        if operator == "(":
            self.folders.append(self.folders[-1])
        elif operator == ")":
            if len(self.folders) > 1:
                self.folders.pop()
        elif operator == "&&":
            self.piped = len(self.current)
        elif operator in ("|", "|&"):
            if not self.pipefail:
                del self.current[self.piped :]
        else:
            finished, self.current, self.piped = self.current, [], 0
            if operator == "||":
                self.rescued += finished
                return
            if self.groups <= 0 and len(self.folders) == 1:
                self.rescued = []
            if operator != "&" and (self.exits_on_error or counts):
                self.sure.append(finished)
            elif operator != "&":
                self.last += finished
