from real_agents.rig import FAILURE


def test_the_first_prompt_starts_a_loop_and_todos_become_tasks(rig):
    todos = {"Read the code": "completed", "Fix it": "in_progress", "Test it": "pending"}
    rig.converse(*rig.cli.plan(todos), prompt="Make the answer 42")

    assert "[loopdeck]" in rig.model.heard[0], "the briefing"
    status = rig.status()
    assert status["task"] == "Make the answer 42"
    assert {task["description"]: task["status"] for task in status["tasks"]} == {
        "Read the code": "done",
        "Fix it": "running",
        "Test it": "pending",
    }


def test_the_agent_runs_the_gates_through_mcp(rig):
    if rig.cli.name == "codex":  # it would not wait for the server, and this model answers at once
        settings = rig.project / ".codex/config.toml"
        settings.write_text(settings.read_text() + "required = true\n")
    heard = rig.converse(rig.cli.mcp("verify"), rig.fix(), rig.cli.mcp("verify"))

    assert FAILURE in heard[0]
    assert FAILURE not in heard[2]
    assert rig.verifier_runs() == 2
