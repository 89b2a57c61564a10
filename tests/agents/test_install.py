import json
import os
import shlex
import subprocess
import sys
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loopdeck.agents.install import AGENTS, hook_command, installed, mcp_server, trust_step
from loopdeck.agents.install.clis import CLIS
from loopdeck.agents.install.hooks import add_hooks, remove_hooks
from loopdeck.agents.install.json_file import JsonFile
from support.commands import EXECUTABLE, call, execute, snapshot, succeed

CLAUDE, MCP, GEMINI = ".claude/settings.local.json", ".mcp.json", ".gemini/settings.json"
CODEX, CONFIG = ".codex/hooks.json", ".codex/config.toml"
OWN = {"matcher": "Bash", "hooks": [{"type": "command", "command": "echo 'é // ✓'"}]}
SETTINGS = {"hooks": {"SessionStart": [OWN]}, "mcpServers": {"db": {"command": "db"}}, "n": 1.0}
COMMENTED = """\
// Mine.
{
    "url": "http://example.test/*", /* not the end */
    "hooks": {
        "disabled": ["old"],
        "BeforeTool": [
            // none yet
        ]
    },
    "theme": "dark" // the last, with a "quote
}
"""


def put_programs(folder):
    folder.mkdir(parents=True)
    for name in ("loopdeck", "loopdeck-hook"):
        (folder / name).write_text('#!/bin/sh\necho "$@"\n')
        (folder / name).chmod(0o755)
    return folder


@pytest.fixture(autouse=True)
def on_path(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{put_programs(tmp_path / 'bin')}:{os.defpath}")


def write(project, name, text):
    path = project.root / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def read(project, name):
    text = (project.root / name).read_text("utf-8-sig")
    return tomllib.loads(text) if name == CONFIG else json.loads(text)


def contents(project):
    return {path: data for path, (_, data) in snapshot(project.root).items()}


@pytest.mark.parametrize("agent", AGENTS)
def test_there_and_back_in_an_empty_project(project, agent):
    assert trust_step(agent) in succeed(project, "install", agent)
    assert installed(project) == (agent,)
    assert (project.store / ".gitignore").exists()
    before = snapshot(project.root)
    assert "Already installed" in succeed(project, "install", agent)
    assert snapshot(project.root) == before
    succeed(project, "uninstall", agent)
    assert "Nothing to uninstall" in succeed(project, "uninstall", agent)
    assert list(project.root.iterdir()) == []


def test_codex_entries_never_change_because_its_trust_is_a_hash_of_them(project):
    succeed(project, "install", "codex")
    timeouts = {"PreToolUse": 86400, "Stop": 86400, "Interrupt": 3, "SessionEnd": 3}
    for event in ("SessionStart", "UserPromptSubmit", "PermissionRequest", "PostToolUse"):
        timeouts[event] = 60
    handler = {"type": "command", "command": "loopdeck-hook codex || true"}
    assert read(project, CODEX) == {
        "hooks": {event: [{"hooks": [handler | {"timeout": t}]}] for event, t in timeouts.items()}
    }
    assert read(project, CONFIG)["mcp_servers"]["loopdeck"]["tool_timeout_sec"] == 86400


def test_gemini_counts_milliseconds_and_no_trust_is_given(project):
    succeed(project, "install", "gemini")
    succeed(project, "install", "claude")
    settings, server = read(project, GEMINI), {"command": "loopdeck", "args": ["mcp"]}
    assert settings["hooks"]["BeforeTool"][0]["hooks"][0]["timeout"] == 86_400_000
    assert settings["mcpServers"] == {"loopdeck": server | {"timeout": 86_400_000}}
    assert list(read(project, CLAUDE)) == ["hooks"]
    assert read(project, MCP) == {"mcpServers": {"loopdeck": server}}


@pytest.mark.parametrize(
    ("agent", "name", "text"),
    [
        ("claude", CLAUDE, json.dumps(SETTINGS)),
        ("claude", MCP, json.dumps(SETTINGS, indent="\t", ensure_ascii=False)),
        ("claude", MCP, '{\n  "mcpServers": {}\n}\n'),
        ("claude", CLAUDE, "\ufeff" + json.dumps(SETTINGS, indent=4).replace("\n", "\r\n")),
        ("claude", CLAUDE, '{"hooks": {"Stop": [ ]}}'),
        ("claude", CLAUDE, '{"hooks": {"Stop": []}, "hooks": {"Other": []}}'),
        ("claude", CLAUDE, "{ }"),
        ("claude", CLAUDE, ""),
        ("gemini", GEMINI, COMMENTED),
        ("gemini", GEMINI, COMMENTED.replace("\n", "\r\n")),
        ("gemini", GEMINI, "// Mine.\n{}\n"),
        ("gemini", GEMINI, "{ /* empty */ }"),
        ("gemini", GEMINI, '{\n  "a": 1 // space after  \n}'),
        ("codex", CONFIG, ""),
        ("codex", CONFIG, "# only this"),
        ("codex", CONFIG, '\ufeffmodel = "m"  # mine\r\n\r\n'),
        ("codex", CONFIG, "[mcp_servers]\n"),
        ("codex", CONFIG, "[mcp_servers.db]\ncommand='db'\n\n# About b\n[b]\nc = 1"),
        ("codex", CONFIG, "[mcp_servers.a]\nx=1\n[b]\n[mcp_servers.c]\nx=1\n"),
        ("codex", CONFIG, 'mcp_servers.db.command = "db"\n'),
        ("codex", CONFIG, 'mcp_servers = {db = {command = "db"}}\n'),
    ],
)
def test_a_file_comes_back_byte_for_byte(project, agent, name, text):
    path = write(project, name, text)
    before = contents(project)
    succeed(project, "install", agent)
    assert installed(project) == (agent,)
    if name == CONFIG:
        assert read(project, name)["mcp_servers"]["loopdeck"]["args"] == ["mcp"]
    after = path.read_bytes().decode()
    rest = iter(after)
    assert all(character in rest for character in text), "nothing is lost, only added"
    assert "\r" not in text or after.count("\n") == after.count("\r\n")
    succeed(project, "uninstall", agent)
    assert contents(project) == before


@given(
    st.dictionaries(st.sampled_from(["BeforeTool", "Other"]), st.lists(st.just(OWN), max_size=2)),
    st.dictionaries(st.text(max_size=3), st.text('"\\/*,{}] \n', max_size=5), max_size=2),
    st.sampled_from([None, 0, 3, "\t"]),
    st.sampled_from(["\n", "\r\n", " // a, }\n", "\n/* [ */"]),
)
def test_any_layout_survives(hooks, others, indent, line_end):
    text = json.dumps({"hooks": hooks, **others}, indent=indent).replace("\n", line_end)
    blanks = {}
    add_hooks(file := JsonFile(GEMINI, text, blanks, True), CLIS["gemini"])
    assert file.get(("hooks", "BeforeTool"))[:-1] == hooks.get("BeforeTool", [])
    remove_hooks(file := JsonFile(GEMINI, file.text, blanks, True), CLIS["gemini"])
    assert file.text == text


@pytest.mark.parametrize("indent", [2, 4, "\t"])
def test_new_entries_are_laid_out_like_the_rest(project, indent):
    path = write(project, GEMINI, json.dumps(SETTINGS, indent=indent))
    succeed(project, "install", "gemini")
    assert path.read_text() == json.dumps(read(project, GEMINI), indent=indent)


def test_what_the_user_adds_later_outlasts_the_uninstall(project):
    succeed(project, "install", "codex")
    hooks = read(project, CODEX)
    hooks["hooks"]["Stop"].append(OWN)
    hooks["hooks"]["PreToolUse"][0]["hooks"] += OWN["hooks"]
    write(project, CODEX, json.dumps(hooks))
    later = "\n# About b\n[b]\nc = 1\n"
    config = write(project, CONFIG, (project.root / CONFIG).read_text() + later)
    succeed(project, "uninstall", "codex")
    assert read(project, CODEX)["hooks"] == {"PreToolUse": [{"hooks": OWN["hooks"]}], "Stop": [OWN]}
    assert config.read_text() == later


def test_a_comment_inside_our_entry_is_kept(project):
    succeed(project, "install", "gemini")
    path = project.root / GEMINI
    path.write_text(path.read_text().replace('"args"', '// why\n"args"'))
    succeed(project, "uninstall", "gemini")
    assert "// why" in path.read_text()
    assert "loopdeck" not in path.read_text()


def test_the_users_own_way_of_calling_loopdeck_is_left_alone(project):
    own = {"hooks": [{"type": "command", "command": "uv run loopdeck-hook claude || true"}]}
    write(project, CLAUDE, json.dumps({"hooks": {"Stop": [own]}}))
    write(project, MCP, '{"mcpServers": {"loopdeck": {"command": "uvx"}}}')
    before = contents(project)
    assert installed(project) == ()
    assert "Your own MCP server" in succeed(project, "install", "claude")
    assert read(project, CLAUDE)["hooks"]["Stop"] == [own]
    assert "still call loopdeck-hook" in succeed(project, "uninstall", "claude")
    assert contents(project) == before


def test_links_modes_and_an_empty_folder_are_kept(project, tmp_path):
    target = tmp_path / "shared.json"
    target.write_text("{}\n")
    target.chmod(0o600)
    (project.root / MCP).symlink_to(target)
    (project.root / ".claude").mkdir()
    before = contents(project)
    succeed(project, "install", "claude")
    assert "loopdeck" in target.read_text()
    succeed(project, "uninstall", "claude")
    assert (project.root / MCP).is_symlink()
    assert target.stat().st_mode & 0o777 == 0o600
    assert contents(project) == before


@pytest.mark.parametrize("command", ["install", "uninstall"])
@pytest.mark.parametrize(
    ("agent", "name", "text", "message"),
    [
        ("claude", MCP, '{\n  "a": 1\n  "b": 2}', ".mcp.json:3:3 is not valid JSON"),
        ("claude", CLAUDE, "{\n// no\n}", "settings.local.json:2:1"),
        ("claude", CLAUDE, "[]", "the whole file should be an object"),
        ("claude", CLAUDE, '{"hooks":\n{"Stop": {}}}', ":2: hooks.Stop should be a list"),
        ("claude", CLAUDE, '{"hooks": null}', "hooks should be an object"),
        ("claude", MCP, "{}".encode("utf-16"), ".mcp.json:1 is not UTF-8"),
        ("gemini", GEMINI, '/* a\nb */ {"a": }', "settings.json:2:12"),
        ("codex", CONFIG, "a = 1\nb = \n", "line 2, column 5"),
        ("codex", CONFIG, "mcp_servers = 1", "mcp_servers should be a table"),
    ],
)
def test_one_bad_file_changes_nothing(project, command, agent, name, text, message):
    write(project, name, text)
    before = snapshot(project.root)
    result = call(project, command, agent)
    assert result.status == 2
    assert message in result.err
    assert snapshot(project.root) == before
    assert installed(project) == ()


def test_a_failed_write_takes_back_the_one_before(project):
    path = write(project, CLAUDE, "{}")
    (project.root / MCP).symlink_to("no/such/folder/mcp.json")
    assert call(project, "install", "claude").status == 1
    assert path.read_text() == "{}"


def test_a_virtual_environment_is_named_in_full(project, tmp_path, monkeypatch):
    succeed(project, "install", "codex")
    folder = put_programs(tmp_path / "it's a venv" / "bin")
    (folder.parent / "pyvenv.cfg").touch()
    monkeypatch.setenv("PATH", f"{folder}:{os.defpath}")
    monkeypatch.setattr(sys, "executable", str(folder / "python"))
    assert str(folder) in succeed(project, "install", "codex")
    (group,) = read(project, CODEX)["hooks"]["Stop"]
    assert group["hooks"][0]["command"] == hook_command("codex")
    assert shlex.split(hook_command("codex"))[0] == str(folder / "loopdeck-hook")
    assert subprocess.check_output(hook_command("codex"), shell=True) == b"codex\n"
    server = read(project, CONFIG)["mcp_servers"]["loopdeck"]
    assert server["command"] == mcp_server().command == str(folder / "loopdeck")
    succeed(project, "uninstall", "codex")
    assert list(project.root.iterdir()) == []


def test_the_store_stays_while_anything_needs_it(project):
    for agent in ("claude", "gemini"):
        succeed(project, "install", agent)
    succeed(project, "uninstall", "claude")
    assert project.store.is_dir()
    succeed(project, "init", "Goal")
    succeed(project, "uninstall", "gemini")
    assert project.state.exists()


def test_an_agent_cannot_uninstall(project):
    succeed(project, "install", "claude")
    result = execute(project.root, "wrap", "--", EXECUTABLE, "uninstall", "claude")
    assert result.status == 1
    assert installed(project) == ("claude",)


def test_asking_what_is_installed_imports_nothing_heavy():
    code = "import sys, loopdeck.agents.install, loopdeck.cli.main; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"tomlkit", "pydantic", "mcp"} & set(modules)
