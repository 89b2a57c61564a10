"""Payloads captured from the real CLIs, replayed through their adapters."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from loopdeck.agents.hooks import events
from loopdeck.agents.hooks.adapters import claude, codex, gemini
from loopdeck.agents.hooks.events import Answer, Todo

PAYLOADS = Path(__file__).parents[1] / "fixtures" / "payloads"
ADAPTERS = {"claude": claude, "codex": codex, "gemini": gemini}
ROOT = "/home/dev/project"
REFUSAL = {
    "hookEventName": "PreToolUse",
    "permissionDecision": "deny",
    "permissionDecisionReason": "R",
}
HALTED = {"continue": False, "stopReason": "R"}

each_agent = pytest.mark.parametrize("agent", ADAPTERS)


def load(agent, name):
    return json.loads((PAYLOADS / agent / f"{name}.json").read_text())


def parse(agent, name, **changes):
    return ADAPTERS[agent].parse({**load(agent, name), **changes}, {})


def render(agent, name, **answer):
    return ADAPTERS[agent].render(parse(agent, name), Answer(**answer))


def names(agent):
    return [path.stem for path in (PAYLOADS / agent).glob("*.json")]


@each_agent
def test_every_payload_has_the_kind_that_its_file_is_named_for(agent):
    kinds = {
        "session_start": events.START,
        "user_prompt": events.PROMPT,
        "before": events.BEFORE,
        "permission": events.PERMISSION,
        "after_batch": events.OTHER,
        "after": events.AFTER,
        "subagent": events.OTHER,
        "turn_end": events.TURN_END,
        "interrupt": events.INTERRUPT,
        "session_end": events.END,
    }
    for name in names(agent):
        event = parse(agent, name)
        assert event.kind == next(kinds[start] for start in kinds if name.startswith(start)), name
        assert event.session
        assert event.cwd.startswith(ROOT)


@each_agent
@pytest.mark.parametrize("junk", [None, 3, "text", [1], {"a": None}])
def test_a_field_of_the_wrong_type_is_no_fault(agent, junk):
    assert ADAPTERS[agent].parse(junk, {}).kind == events.OTHER
    for name in names(agent):
        for key in load(agent, name):
            assert isinstance(parse(agent, name, **{key: junk}).command, str)


def test_each_cli_is_believed_only_about_its_own_project():
    environment = {"CLAUDE_PROJECT_DIR": "/a", "GEMINI_PROJECT_DIR": "/b"}
    found = [ADAPTERS[a].parse(load(a, "before_shell"), environment).project for a in ADAPTERS]
    assert found == ["/a", "", "/b"]


def test_a_subagent_is_marked():
    assert parse("claude", "before_write_subagent").subagent
    assert not parse("claude", "before_write").subagent


@each_agent
def test_prompts_from_people_and_from_loopdeck(agent):
    typed = parse(agent, "user_prompt")
    assert (typed.prompt, typed.machine) == ("Fix the bug", False)
    assert parse(agent, "user_prompt", prompt="[loopdeck] Run the tests.").machine


def test_claude_reports_a_finished_background_command_as_a_prompt():
    assert parse("claude", "user_prompt_task_notification").machine


def test_our_briefing_in_front_of_a_gemini_prompt_leaves_it_the_persons():
    event = parse("gemini", "user_prompt_with_context")
    assert (event.prompt, event.machine) == ("Fix the bug", False)


def test_gemini_asks_for_permission_in_a_notification():
    event = parse("gemini", "permission_request")
    assert (event.kind, event.tool, event.command) == (events.PERMISSION, events.SHELL, "touch x")
    assert parse("gemini", "permission_request", notification_type="Other").kind == events.OTHER


@each_agent
@pytest.mark.parametrize("tool", ["write", "edit"])
def test_edits(agent, tool):
    before, after = parse(agent, f"before_{tool}"), parse(agent, f"after_{tool}")
    assert (before.tool, before.paths[0], before.ok) == (events.EDIT, f"{ROOT}/app.py", None)
    assert (after.tool, after.paths, after.ok) == (events.EDIT, before.paths, True)


def test_a_failed_gemini_edit():
    assert parse("gemini", "after_edit_failed").ok is False


def test_a_codex_patch_names_every_file_that_it_touches():
    patch = (
        "*** Begin Patch\n*** Update File: a b.py\n*** Move to: ../c.py\n@@\n"
        "+*** Add File: quoted.py\n*** Delete File: /d.py\n*** End Patch"
    )
    event = parse("codex", "before_edit", tool_input={"command": patch})
    assert event.paths == (f"{ROOT}/a b.py", "/home/dev/c.py", "/d.py")


def test_a_codex_patch_in_the_shell_counts_once():
    assert parse("codex", "before_shell_heredoc_patch").tool == events.OTHER
    assert parse("codex", "before_patch_from_shell").paths == (f"{ROOT}/h.py",)
    assert parse("codex", "after_patch_from_shell").paths == (f"{ROOT}/sub/h.py",)


@pytest.mark.parametrize(
    ("form", "tool"),
    [
        ("cd sub && {}\n", events.OTHER),
        ("{}\nrm a.py", events.SHELL),
        ("{}\nrm a.py\nEOF", events.SHELL),
        ("rm a.py && {}", events.SHELL),
        ("cd sub; rm a.py && {}", events.SHELL),
    ],
)
def test_a_command_beside_a_codex_patch_is_still_a_command(form, tool):
    command = form.format(load("codex", "before_shell_heredoc_patch")["tool_input"]["command"])
    assert parse("codex", "before_shell", tool_input={"command": command}).tool == tool


@each_agent
def test_commands(agent):
    event = parse(agent, "before_shell")
    assert (event.tool, event.command, event.ok) == (events.SHELL, "echo '3 passed'", None)


def test_a_gemini_command_runs_in_its_own_folder():
    given = {"command": "ls", "dir_path": "sub"}
    assert parse("gemini", "before_shell", tool_input=given).cwd == f"{ROOT}/sub"


@pytest.mark.parametrize(
    ("agent", "outcome", "ok"),
    [
        ("claude", "ok", True),
        ("claude", "failed", False),
        ("claude", "background", None),
        ("claude", "timed_out", None),
        ("claude", "no_match", None),
        ("gemini", "ok", True),
        ("gemini", "failed", False),
        ("gemini", "background", None),
        ("gemini", "cancelled", None),
        ("gemini", "signalled", None),
    ],
)
def test_exit_status(agent, outcome, ok):
    assert parse(agent, f"after_shell_{outcome}").ok is ok


def test_an_interrupted_claude_command_has_no_status():
    assert parse("claude", "after_shell_failed", is_interrupt=True).ok is None


@pytest.mark.parametrize(
    ("output", "ok"),
    [("Exit Code: 3\nand then it passed", True), ("x\nExit Code: 1\nBackground PIDs: 7", False)],
)
def test_geminis_status_is_read_from_below_the_output(output, ok):
    response = {"llmContent": f"Output: {output}\nProcess Group PGID: 5"}
    assert parse("gemini", "after_shell_ok", tool_response=response).ok is ok


@pytest.mark.parametrize(("code", "ok"), [("0", True), ("3", False), ("-1", None), ("null", None)])
@pytest.mark.parametrize("output", ['\\"exit_code\\":0,', "x" * 200_000], ids=["lookalike", "long"])
def test_codexs_status_is_read_from_its_transcript(tmp_path, code, ok, output):
    line = (PAYLOADS / "codex" / "transcript.jsonl").read_text()
    ours = line.replace('"exit_code":3', f'"exit_code":{code}').replace("oops\\n", output)
    transcript = tmp_path / "transcript.jsonl"
    transcript.write_text(ours + line.replace("call_10", "call_100"))
    assert parse("codex", "after_shell_failed", transcript_path=str(transcript)).ok is ok


@pytest.mark.parametrize("path", [None, "missing", str(PAYLOADS / "codex" / "transcript.jsonl")])
def test_a_codex_command_that_is_in_no_transcript_has_no_status(path):
    assert parse("codex", "after_shell_ok", transcript_path=path).ok is None


@each_agent
def test_loopdecks_own_tools(agent):
    event = parse(agent, "after_mcp")
    assert (event.tool, event.tool_name, event.ok) == (events.LOOPDECK, "verify", True)


@each_agent
def test_a_whole_list_of_todos_is_given_once_the_tool_has_run(agent):
    before, after = parse(agent, "before_todos"), parse(agent, "after_todos")
    assert (before.tool, before.todos, before.whole_list) == (events.TODO, (), False)
    assert (after.tool, after.whole_list) == (events.TODO, True)
    assert [(todo.key, todo.status) for todo in after.todos] == [
        ("Read the code", "done"),
        ("Fix it", "running"),
        ("Test it", "pending"),
        *[("Rewrite it", "dropped")] * (agent == "gemini"),
    ]


@pytest.mark.parametrize(
    ("change", "todos"),
    [
        ("create", (Todo(key="1", text="Read the code", status="pending"),)),
        ("start", (Todo(key="1", status="running"),)),
        ("rename", (Todo(key="1", text="Read it all"),)),
        ("delete", (Todo(key="1", status="dropped"),)),
        ("unknown", ()),
    ],
)
def test_claude_changes_one_todo_at_a_time(change, todos):
    event = parse("claude", f"after_task_{change}")
    assert (event.tool, event.todos, event.whole_list) == (events.TODO, todos, False)


@each_agent
def test_to_allow_is_to_say_nothing(agent):
    for name in names(agent):
        assert render(agent, name) is None
        assert render(agent, name, notice="N") == {"systemMessage": "N"}


@each_agent
def test_context_is_sent_just_where_it_is_taken(agent):
    for name in names(agent):
        event = parse(agent, name)
        sent = {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": "T"}}
        taken = ADAPTERS[agent].takes_context(event)
        assert render(agent, name, context="T") == (sent if taken else None)
    assert render(agent, "after_shell_failed", context="T")
    assert not render(agent, "turn_end", context="T")
    assert bool(render(agent, "before_shell", context="T")) == (agent != "gemini")


@pytest.mark.parametrize(
    ("agent", "action", "output"),
    [
        ("claude", events.DENY, {"hookSpecificOutput": REFUSAL}),
        ("claude", events.HALT, {"hookSpecificOutput": REFUSAL, **HALTED}),
        ("codex", events.DENY, {"hookSpecificOutput": {**REFUSAL, "additionalContext": "R"}}),
        ("codex", events.HALT, {"hookSpecificOutput": {**REFUSAL, "additionalContext": "R"}}),
        ("gemini", events.DENY, {"decision": "deny", "reason": "R"}),
        ("gemini", events.HALT, HALTED),
    ],
)
def test_refusing_a_tool(agent, action, output):
    assert render(agent, "before_edit", action=action, reason="R") == output


@each_agent
def test_blocking_and_halting_a_turn(agent):
    blocked = render(agent, "turn_end", action=events.BLOCK, reason="R")
    assert blocked == {"decision": "block", "reason": "R"}
    assert render(agent, "turn_end", action=events.HALT, reason="R") == HALTED
    assert render(agent, "user_prompt", action=events.HALT, reason="R") == HALTED


def test_codex_cannot_be_halted_after_a_tool_so_it_is_told():
    assert render("codex", "after_edit", action=events.HALT, reason="R", context="T") == {
        "hookSpecificOutput": {"hookEventName": "PostToolUse", "additionalContext": "R\n\nT"}
    }


@each_agent
def test_an_adapter_imports_nothing_that_python_has_not_already(agent):
    script = (
        "import os, sys; had = set(sys.modules);"
        f"import loopdeck.agents.hooks.adapters.{agent};"
        "print([m for m in set(sys.modules) - had if not m.startswith('loopdeck')])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
