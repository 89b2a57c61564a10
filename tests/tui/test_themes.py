import re
from itertools import combinations

import pytest
from rich.color import Color, ColorSystem, parse_rgb_hex

from loopdeck.core.errors import BadInput
from loopdeck.core.preferences import load_preferences
from loopdeck.themes import SIXTEEN, contrast, load_theme, theme_names
from support import scenes
from support.commands import call
from support.pilot import dashboard, synchronously

THEMES = theme_names()
INKS = ("text", "muted", "accent", "info", "success", "warning", "error")
# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
VISIONS = {
    "protanopia": ((0.152, 1.053, -0.205), (0.115, 0.786, 0.099), (-0.004, -0.048, 1.052)),
    "deuteranopia": ((0.367, 0.861, -0.228), (0.280, 0.673, 0.047), (-0.012, 0.043, 0.969)),
    "tritanopia": ((1.256, -0.077, -0.179), (-0.078, 0.931, 0.148), (0.005, 0.691, 0.304)),
}


def colours(name):
    return {role: parse_rgb_hex(text[1:]) for role, text in load_theme(name).colours.items()}


@pytest.mark.parametrize("name", THEMES)
def test_every_ink_is_legible_on_every_ground(name):
    rgb, least = colours(name), 7 if "high" in name else 4 if name == SIXTEEN else 4.5
    grounds = ("background", "raised", "selection")
    ratios = {(ink, on): contrast(rgb[ink], rgb[on]) for ink in INKS for on in grounds}
    assert {pair: ratio for pair, ratio in ratios.items() if ratio < least} == {}


@pytest.mark.parametrize("vision", VISIONS)
@pytest.mark.parametrize("name", [name for name in THEMES if "blind" in name])
def test_good_and_bad_stay_apart_without_one_kind_of_cone(name, vision):
    def seen(colour):
        linear = [(part / 255) ** 2.2 for part in colour]
        mixed = (sum(a * b for a, b in zip(row, linear, strict=True)) for row in VISIONS[vision])
        return [255 * min(max(part, 0), 1) ** (1 / 2.2) for part in mixed]

    rgb = colours(name)
    for first, second in combinations(("success", "warning", "error"), 2):
        apart = sum((a - b) ** 2 for a, b in zip(seen(rgb[first]), seen(rgb[second]), strict=True))
        assert apart**0.5 > (100 if second == "error" and first == "success" else 40)


def test_sixteen_colours_keep_the_roles_apart():
    written = load_theme(SIXTEEN).colours
    numbers = {r: Color.parse(c).downgrade(ColorSystem.STANDARD).number for r, c in written.items()}
    roles = (*INKS, "background", "selection", "border")
    assert len({numbers[role] for role in roles}) == len(roles)


def test_a_theme_of_ones_own_needs_only_the_colours_that_differ(config, project):
    (config / "themes").mkdir()
    (config / "themes/mine.toml").write_text('dark = false\n[colours]\naccent = "#123456"')
    assert load_theme("mine").colours == load_theme("light").colours | {"accent": "#123456"}
    assert "mine" in call(project, "themes").out.split()

    (config / "themes/bad.toml").write_text('[colours]\nacent = "#123456"')
    with pytest.raises(BadInput, match=re.escape("'colours.acent'. Did you mean 'accent'?")):
        load_theme("bad")


@synchronously
async def test_the_choice_is_remembered_beside_the_other_settings(config, project):
    (config / "config.toml").write_text("# mine\n[notify]\nbell = false\n")
    scenes.fresh(project)
    async with dashboard(project) as operator:
        await operator.press("t")
    assert "# mine" in (config / "config.toml").read_text()
    chosen = load_preferences()
    assert (chosen.theme, chosen.notify.bell) == ("light", False)
    async with dashboard(project, preferences=chosen) as operator:
        assert operator.app.theme == "light"
