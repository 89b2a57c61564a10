"""Takes the README's pictures from the real app, on the demo, and rewrites the table of keys."""

import asyncio
import re
from pathlib import Path

from loopdeck import LoopPhase, TaskStatus
from loopdeck.agents.demo.session import Demo
from loopdeck.tui.actions import ACTIONS
from loopdeck.tui.app import Dashboard
from loopdeck.tui.keymap import shown

HERE = Path(__file__).parent
SIZE = (132, 34)


async def take_pictures(demo: Demo) -> None:
    app = Dashboard(demo.project, badge="demo: the agent is scripted")
    async with app.run_test(size=SIZE) as pilot:

        async def until(condition) -> None:
            async with asyncio.timeout(120):
                while not (app.view.loop and condition(app.view.loop)):
                    await asyncio.sleep(0.02)

        async def save(name: str, *keys: str) -> None:
            await pilot.press(*keys)
            await pilot.pause()
            picture = app.export_screenshot(simplify=True)
            # The font stays the viewer's own: a picture should fetch nothing.
            picture = re.sub(r'local\("(FiraCode-\w+)"\),[^;]+;', r'local("\1");', picture)
            (HERE / f"{name}.svg").write_text(picture, encoding="utf-8")

        await until(lambda loop: [t.status for t in loop.tasks[2:3]] == [TaskStatus.RUNNING])
        await save("implementing", "g", *"jjjj")
        await until(lambda loop: loop.phase is LoopPhase.FIX)
        await save("dashboard")
        await save("issue", "3", "g", "enter")
        await pilot.press("escape", "1", "g")
        app.use_theme("light")
        await until(lambda loop: loop.phase is LoopPhase.DONE)
        await app.caught_up()
        await save("done-light")


def write_keys() -> None:
    rows = [
        f"| {' '.join(f'`{key}`' for key in shown(action.keys))} | {action.help} |"
        for action in ACTIONS.values()
    ]
    table = "\n".join(["| Key | Action |", "|---|---|", *rows])
    page = HERE.parent / "docs/dashboard.md"
    text = re.sub(
        r"(<!-- keys.*?-->\n).*(<!-- end)", rf"\1{table}\n\2", page.read_text(), flags=re.S
    )
    page.write_text(text)


if __name__ == "__main__":
    write_keys()
    with Demo(speed=2) as session:
        asyncio.run(take_pictures(session))
