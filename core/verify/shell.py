"""The rule that a gate may not hide a failure."""

from collections.abc import Iterator

from loopdeck.core.errors import BadInput
from loopdeck.core.verify.tokens import Kind, Token, tokenize, unclosed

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
            yield token.operator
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
    _check_operators(tokens)
    _check_chain(command, tokens)
    command = command[tokens[0].start : tokens[-1].end]
    if "$'" in command:  # where /bin/sh is bash, as on macOS, this quotation may end elsewhere
        _check_operators(tokenize(command, bash=True))
    return command


def _check_operators(tokens: list[Token]) -> None:
    for operator in _operators(tokens):
        if why := _REFUSED.get(operator):
            name = "A newline" if operator == "\n" else f"'{operator}'"
            raise BadInput(f"{name} {why}")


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
        raise unclosed("(")
