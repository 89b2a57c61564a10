"""Serving the tools on stdio."""

import asyncio
import inspect
import os
import signal
from collections.abc import Awaitable, Callable
from functools import wraps
from importlib.metadata import version
from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.types import CallToolResult, TextContent, ToolAnnotations

from loopdeck.agents.mcp.gates import GateRuns
from loopdeck.agents.mcp.tools import Tools
from loopdeck.core.errors import LoopError, explain
from loopdeck.core.processes.signals import shell_status
from loopdeck.core.project import Project

_INSTRUCTIONS = (
    "loopdeck supervises the work in this project, and the operator watches it. "
    "Call status to see where things stand, and verify before you say that the work is done."
)
_READING = {"status", "next_tasks", "list_tasks", "list_issues"}


def serve(project: Project) -> None:
    """Until the client closes stdin, or a signal comes."""
    gates = GateRuns(project)
    server = MCPServer(
        "loopdeck", instructions=_INSTRUCTIONS, version=version("loopdeck"), log_level="WARNING"
    )
    tools = Tools(project, gates)
    for name in (name for name in vars(Tools) if not name.startswith("_")):
        hints = ToolAnnotations(read_only_hint=name in _READING, open_world_hint=False)
        server.add_tool(
            _answering(getattr(tools, name)), annotations=hints, structured_output=False
        )
    try:
        asyncio.run(_run(server, gates))
    finally:
        gates.end()


async def _run(server: MCPServer[Any], gates: GateRuns) -> None:
    def leave(number: int) -> None:
        gates.end()
        os._exit(shell_status(-number))  # an orderly exit would wait for the thread reading stdin

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, leave, number)
    await server.run_stdio_async()


def _answering(tool: Callable[..., Any]) -> Callable[..., Awaitable[CallToolResult]]:
    """A refusal reaches the model in our words. The SDK would hide it as a crash."""

    @wraps(tool)
    async def call(**arguments: Any) -> CallToolResult:
        try:
            if inspect.iscoroutinefunction(tool):
                return _result(await tool(**arguments))
            return _result(await asyncio.to_thread(tool, **arguments))
        except (LoopError, OSError) as error:
            return _result(explain(error), is_error=True)

    return call


def _result(text: str, *, is_error: bool = False) -> CallToolResult:
    text = text.encode(errors="replace").decode()  # a file's name may hold a lone surrogate
    return CallToolResult(content=[TextContent(type="text", text=text)], is_error=is_error)
