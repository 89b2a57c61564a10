"""What every CLI is granted: the gates' commands, and loopdeck's tools."""

import re
from collections.abc import Iterator
from itertools import groupby, takewhile

from loopdeck.agents.install import mcp_server
from loopdeck.agents.install.clis import CLIS
from loopdeck.agents.run.streams.base import Request
from loopdeck.core.errors import BadInput
from loopdeck.core.verify.tokens import Kind, Token, tokenize

_PLAIN_WORDS = re.compile(r"(?:[\w./~=@:+-]+ )+")
_LONGEST = 2000


def server_entry(request: Request, agent: str) -> dict[str, object]:
    """The MCP server, as that CLI's settings spell it. A worktree has no store, hence `-C`."""
    command, arguments = mcp_server()
    arguments = [*arguments, "-C", str(request.project.root)]
    return {"command": command, "args": arguments, **CLIS[agent].server_options}


def gate_commands(request: Request) -> list[str]:
    """Each gate and each link of its chain, since the CLIs judge a chain link by link."""
    commands = (text for gate in request.gates for text in (gate.strip(), *_links(gate)))
    return list(dict.fromkeys(filter(None, commands)))


def beyond_gates(command: str, request: Request) -> dict[str, bool]:
    """How each link that is not granted starts, with whether that is the whole link.

    Only plain words are kept, which mean the same in every CLI's rules and need no escapes.
    """
    granted = gate_commands(request)
    links = [link for link in _links(command[:_LONGEST]) if link not in granted] or [command]
    starts = ((_PLAIN_WORDS.match(link[:_LONGEST] + " "), link) for link in links)
    return {found[0].strip(): found[0].strip() == link for found, link in starts if found}


def _links(command: str) -> list[str]:
    try:
        return list(_spans(command, tokenize(command)))
    except (BadInput, RecursionError):  # the shell will say what is wrong with it
        return []


def _spans(command: str, tokens: list[Token]) -> Iterator[str]:
    """Each simple command, with and without its redirections."""
    for is_control, group in groupby(tokens, lambda token: token.kind is Kind.CONTROL):
        link = [] if is_control else list(group)
        words = list(takewhile(lambda token: token.kind is Kind.WORD, link))
        yield from (command[part[0].start : part[-1].end] for part in (link, words) if part)
        for inner in (inner for token in link for inner in token.substitutions):
            yield from _spans(command, inner)
