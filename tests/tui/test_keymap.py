import pytest

from loopdeck import LoopPhase
from loopdeck.core.preferences import load_preferences
from support import scenes
from support.commands import call
from support.pilot import dashboard, synchronously


@synchronously
async def test_remapped_keys_act_and_every_hint_follows(config, project):
    keys = """[keys]\nresume = "f5"\nadvance = ["'", "Ctrl+N", ","]\nstop = "Z"\nverify = []"""
    (config / "config.toml").write_text(keys)
    scenes.stopped(project)
    async with dashboard(project, preferences=load_preferences()) as operator:
        await operator.sees("f5 resumes")
        assert "v verify" not in operator.text()
        await operator.press("r", "n", "f5")
        await operator.until(lambda: operator.app.view.stop is None)
        assert operator.loop.phase is LoopPhase.IMPLEMENT
        await operator.press("'", "comma")
        await operator.until(lambda: operator.loop.phase is LoopPhase.RE_VALIDATE)
        await operator.press("ctrl+x")
        await operator.sees("Emergency stop")


@pytest.mark.parametrize(
    ("written", "complaint"),
    [
        ('[keys]\nverfy = "y"', "Did you mean 'verify'?"),
        ('[keys]\nverify = "n"', "n is the key of both advance and verify"),
        ('[keys]\nverify = "ctrl-v"', "Did you mean 'ctrl+v'?"),
        ("[keys]\nverify = 1", "keys.verify must be a key in quotes"),
        ("[notify]\nbel = true", "Did you mean 'bell'?"),
        ("ascii = 1", "ascii must be true or false"),
        ("theme = ", "not valid TOML"),
    ],
)
def test_a_mistake_is_named(config, project, written, complaint):
    (config / "config.toml").write_text(written)
    result = call(project, "keys")
    assert result.status == 2
    assert complaint in result.err


def test_the_printed_keys_are_a_valid_config(config, project):
    printed = call(project, "keys").out
    (config / "config.toml").write_text(printed)
    assert call(project, "keys").out == printed
    assert load_preferences().keys["stop"] == ("X", "ctrl+x")
