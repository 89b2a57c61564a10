import fcntl


def after(rig, *arguments, reply):
    """A step in which the operator runs a command while the model is thinking."""

    def step():
        rig.loopdeck(*arguments)
        return reply

    return step


def is_locked(path):
    with path.open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def test_what_the_operator_says_reaches_the_model_once(rig):
    advice = "Use the staging database"
    look = rig.cli.shell("ls")
    heard = rig.converse(after(rig, "say", advice, reply=look), look)
    assert [text.count(advice) for text in heard] == [1, 0]


def test_a_pause_holds_the_next_tool_until_resume(rig):
    rig.model.script(after(rig, "pause", reply=rig.fix()))
    agent = rig.start()
    rig.wait_for(lambda: rig.model.heard)  # until the prompt, there is no loop to ask about

    rig.wait_for(lambda: [a["state"] for a in rig.status()["supervisor"]["agents"]] == ["paused"])
    assert not (rig.project / "answer.py").exists()
    assert len(rig.model.heard) == 1

    rig.loopdeck("resume")
    assert agent.wait().status == 0
    assert (rig.project / "answer.py").exists()


def test_a_stop_ends_a_running_command_and_refuses_the_next_prompt(rig):
    # The command's pid means nothing out here, but it holds the lock for as long as it lives.
    lock = rig.project / "lock.log"
    rig.model.script(rig.cli.shell(f"flock {lock.name} sleep 600"), rig.fix())
    agent = rig.start()
    rig.wait_for(lambda: is_locked(lock))

    rig.loopdeck("stop")

    rig.wait_for(lambda: not is_locked(lock))
    agent.wait()
    asked = len(rig.model.heard)
    rig.start("Carry on").wait()
    assert len(rig.model.heard) == asked
    assert not (rig.project / "answer.py").exists()
