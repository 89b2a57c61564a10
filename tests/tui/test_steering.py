import asyncio

from support import proving
from support.commands import succeed
from support.hooks import Cli, context
from support.pilot import dashboard, synchronously


@synchronously
async def test_the_dashboard_fills_from_hooks_and_its_keys_hold_the_agent(project):
    proving.set_gates(project, tests="true")
    succeed(project, "install", "claude")
    cli = Cli(project)
    async with dashboard(project) as operator:
        await operator.sees("claude installed, not seen working")
        cli.prompt("Add numbers")
        cli.todos(Write="in_progress")
        cli.edit_many(2)
        for text in ("Add numbers", "claude working", "T1 Write", "■■□□□□ 2/6", "edit file1.py"):
            await operator.sees(text)

        await operator.press("s", *"floats", "enter")
        await operator.sees("1 queued")
        await operator.press("p")
        await operator.sees("PAUSING")
        hook = cli.begin(cli.payload("before_shell"))
        await operator.sees("PAUSED")
        await operator.press("r")
        assert "floats" in context(await asyncio.to_thread(cli.finish, hook))
        await operator.sees("got “floats”")
        await operator.sees("running a command")

        await operator.press("L", *"Sums", "enter")
        await operator.until(lambda: operator.app.view.public_goal == "Sums")


@synchronously
async def test_the_ladder_and_the_handoff_with_its_log(project):
    proving.set_gates(project, tests="echo out of cheese && false")
    (cli := Cli(project)).prompt()
    cli.edit_many(6)
    cli.end_turn()
    async with dashboard(project) as operator:
        await operator.sees("6/6 directive 1/2")
        while await asyncio.to_thread(cli.end_turn):
            pass
        await operator.sees("HANDOFF")
        await operator.press("D")
        await operator.sees("Handed off")
        assert operator.line_with("out of cheese")
        await operator.press("escape", "r")
        await operator.until(lambda: "HANDOFF" not in operator.text())
