"""Reading shell commands without running them, and the rule that a gate may not hide a failure."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise

from loopdeck.core.errors import BadInput


class Kind(Enum):
    WORD = auto()
    CONTROL = auto()  # && || | |& ; & ( ) and a newline
    REDIRECT = auto()  # > >> < 2>& &> and the like; the next word is its target


@dataclass(frozen=True)
class Token:
    kind: Kind
    text: str  # a word has lost its quotes and escapes; `$x` and `$(x)` stay as written
    start: int
    end: int
    inner: tuple["Token", ...] = ()  # of the command substitutions that stand outside quotes

    def is_control(self, *texts: str) -> bool:
        return self.kind is Kind.CONTROL and self.text in texts


_GAP = re.compile(r"(?:[ \t]|\\\n)*(?:#[^\n]*)?")
_OPERATOR = re.compile(
    r"(?P<redirect>&>>?|[0-9]*(?:<<[<-]?|<[&>]?|>[>&|]?))|&&|\|[|&]?|[;&()\n]",
)
_BACKTICKS = re.compile(r"`((?:\\.|[^`\\])*)`", re.DOTALL)
_ASSIGNMENT = re.compile(r"[A-Za-z_][A-Za-z0-9_]*=")


class _Scanner:
    """`shlex` cannot do this job: it does not tell a quoted `;` from a bare one, nor know `$()`."""

    def __init__(self, source: str, at: int = 0) -> None:
        self.source = source
        self.at = at

    def tokens(self, *, in_substitution: bool = False) -> list[Token]:
        tokens: list[Token] = []
        depth = line_start = 0
        while token := self._token():
            depth += token.is_control("(") - token.is_control(")")
            if in_substitution and depth < 0:
                return tokens
            tokens.append(token)
            if token.is_control("\n"):
                self._skip_here_documents(tokens[line_start:])
                line_start = len(tokens)
        if in_substitution:
            raise _unclosed("$(")
        return tokens

    def _token(self) -> Token | None:
        self._take(_GAP)
        start = self.at
        if start >= len(self.source):
            return None
        if operator := self._take(_OPERATOR):
            kind = Kind.REDIRECT if operator["redirect"] else Kind.CONTROL
            return Token(kind, operator[0], start, self.at)
        inner: list[Token] = []
        text = self._until(" \t\n;&|()<>", inner)
        return Token(Kind.WORD, text, start, self.at, tuple(inner))

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self.source, self.at):
            self.at = match.end()
        return match

    def _until(self, stops: str, inner: list[Token], *, quoted: bool = False) -> str:
        parts = []
        while self.at < len(self.source) and self.source[self.at] not in stops:
            parts.append(self._part(inner, quoted=quoted))
        return "".join(parts)

    def _enclosed(self, opening: str, closing: str, inner: list[Token], *, quoted: bool) -> str:
        self.at += len(opening)
        text = self._until(closing, inner, quoted=quoted)
        if self.at >= len(self.source):
            raise _unclosed(opening)
        self.at += 1
        return text

    def _part(self, inner: list[Token], *, quoted: bool) -> str:
        """One character, escape, quotation or expansion of a word."""
        start = self.at
        char, following = self.source[start], self.source[start + 1 : start + 2]
        if char == "\\":
            if not following:
                raise BadInput("The command ends in a backslash. Remove it.")
            self.at += 2
            if following == "\n":
                return ""
            return char + following if quoted and following not in '$`"\\' else following
        if char == "'" and not quoted:
            if (end := self.source.find("'", start + 1)) < 0:
                raise _unclosed("'")
            self.at = end + 1
            return self.source[start + 1 : end]
        if char == '"':
            return self._enclosed('"', '"', [], quoted=True)
        if char == "`":
            if not (backticks := self._take(_BACKTICKS)):
                raise _unclosed("`")
            inner += _Scanner(self.source[: backticks.end(1)], backticks.start(1)).tokens()
        elif char + following == "$(":
            self.at += 2
            inner += self.tokens(in_substitution=True)
        elif char + following == "${":
            self._enclosed("${", "}", inner, quoted=quoted)
        else:
            self.at += 2 if char + following == "$$" else 1
        return self.source[start : self.at]

    def _skip_here_documents(self, line: list[Token]) -> None:
        for operator, delimiter in pairwise(line):
            if operator.kind is Kind.REDIRECT and _bare(operator) in ("<<", "<<-"):
                indent = r"\t*" if operator.text.endswith("-") else ""
                body = rf"(?ms).*?(?:^{indent}{re.escape(delimiter.text)}$\n?|\Z)"
                self._take(re.compile(body))


def _bare(operator: Token) -> str:
    return operator.text.lstrip("0123456789")


def _unclosed(opening: str) -> BadInput:
    return BadInput(f"The command opens a {opening} and never closes it. Close or escape it.")


def tokenize(command: str) -> list[Token]:
    """The words and operators of a command, less comments and the bodies of here-documents.

    Raises `BadInput` for a quote or a substitution that is left open.
    """
    try:
        return _Scanner(command).tokens()
    except RecursionError:
        raise BadInput("The command is nested too deeply. Move it into a script.") from None


def simple_commands(command: str) -> list[list[str]]:
    """The argv of each link, whatever joins them: no redirections, no leading `NAME=value`."""
    commands: list[list[str]] = [[]]
    is_target = False
    for token in tokenize(command):
        if token.kind is Kind.CONTROL:
            commands.append([])
        elif (
            token.kind is Kind.WORD
            and not is_target
            and (commands[-1] or not _ASSIGNMENT.match(command, token.start))
        ):
            commands[-1].append(token.text)
        is_target = token.kind is Kind.REDIRECT
    return [argv for argv in commands if argv]


_JOIN = "Join commands with '&&', or move them into a script."
_PIPE = "hides a failure on its left. Drop the pipe, or use a script with 'set -o pipefail'."
_BOTH_STREAMS = "means '&' to some /bin/sh, which hides a failure. Write '>file 2>&1'."
_HERE = "is not supported in a gate. Move the command into a script."
_REFUSED = {
    "|": _PIPE,
    "|&": _PIPE,
    ";": f"hides a failure of the command before it. {_JOIN}",
    "||": f"hides a failure of the command before it. {_JOIN}",
    "&": "hides a failure: nothing waits for a command in the background. " + _JOIN,
    "\n": "can hide a failure of the line before it. Use one line, or end each with '&& \\'.",
    "&>": _BOTH_STREAMS,
    "&>>": _BOTH_STREAMS,
    "<<": _HERE,
    "<<-": _HERE,
    "<<<": _HERE,
}


def _operators(tokens: list[Token] | tuple[Token, ...]) -> Iterator[str]:
    for token in tokens:
        if token.kind is not Kind.WORD:
            yield _bare(token)
        yield from _operators(token.inner)


def gate_command(command: str) -> str:
    """`command` without the blank lines and comments around it, if its status can be trusted.

    Raises `BadInput` unless it is one command or a pure `&&` chain.
    """
    if "\0" in command:
        raise BadInput("The command holds a NUL character. Remove it.")
    tokens = tokenize(command)
    content = [index for index, token in enumerate(tokens) if not token.is_control("\n")]
    if not content:
        raise BadInput("The command is empty.")
    tokens = tokens[content[0] : content[-1] + 1]
    for operator in _operators(tokens):
        if why := _REFUSED.get(operator):
            name = "A newline" if operator == "\n" else f"'{operator}'"
            raise BadInput(f"{name} {why}")
    _check_chain(command, tokens)
    return command[tokens[0].start : tokens[-1].end]


def _check_chain(command: str, tokens: list[Token]) -> None:
    """Only `&&`, parentheses and redirections are left among the words: see that they fit."""
    depth = 0
    for before, token in zip([None, *tokens], tokens, strict=False):
        opens_link = before is None or before.is_control("&&", "(")
        if opens_link and command[token.start : token.end] == "!":
            raise BadInput(
                "'!' turns a failure, even a missing program, into success. Use a script."
            )
        depth += token.is_control("(") - token.is_control(")")
        if before and before.kind is Kind.REDIRECT:
            fits = token.kind is Kind.WORD
        elif token.kind is Kind.CONTROL:
            fits = depth >= 0 and opens_link == (token.text == "(")
        else:
            fits = token.kind is Kind.REDIRECT or not (before and before.is_control(")"))
        if not fits:
            raise BadInput(f"'{token.text}' is out of place in the command. Remove or quote it.")
    if tokens[-1].kind is Kind.REDIRECT or tokens[-1].is_control("&&"):
        raise BadInput(f"Nothing follows '{tokens[-1].text}'. Finish the command.")
    if depth:
        raise _unclosed("(")
