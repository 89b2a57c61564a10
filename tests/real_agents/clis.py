"""For each CLI: how to point it at the scripted model, start it, and call its tools."""

from pathlib import Path

from real_agents.sandbox import PROJECT
from real_agents.wire import Call

KEY = "not-a-real-key"


class Claude:
    name = "claude"
    program = "@anthropic-ai/claude-code-linux-*/claude"

    def set_up(self, sandbox, url):
        sandbox.environment |= {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_ENABLE_TODO_TOOLS": "1",  # they are off by default
        }

    def approve_hooks(self, sandbox):
        """Headless, it asks nothing."""

    def command(self, prompt):
        allowed = ["--permission-mode", "acceptEdits", "--allowedTools", "Bash,mcp__loopdeck"]
        return ["claude", "-p", prompt, *allowed]

    def write(self, name, line):
        return Call("Write", {"file_path": name, "content": f"{line}\n"})

    def shell(self, command):
        return Call("Bash", {"command": command})

    def mcp(self, tool, **arguments):
        return Call(f"mcp__loopdeck__{tool}", arguments)

    def plan(self, todos):
        """The calls that make a first list of to-dos, given as {text: status}."""
        calls = [Call("TaskCreate", {"subject": text, "description": text}) for text in todos]
        return calls + [
            Call("TaskUpdate", {"taskId": str(number), "status": status})
            for number, status in enumerate(todos.values(), 1)
        ]


class Codex:
    name = "codex"
    program = "@openai/codex/bin/codex.js"

    def set_up(self, sandbox, url):
        sandbox.environment["SCRIPTED_KEY"] = KEY
        settings = f"""
            model = "gpt-5.5"  # it calls tools plainly, where the default model writes JavaScript
            model_provider = "scripted"
            tools.update_plan.enabled = true  # it is off by default
            [model_providers.scripted]
            name = "scripted"
            base_url = "{url}/v1"
            env_key = "SCRIPTED_KEY"
            wire_api = "responses"
            [projects."{PROJECT}"]
            trust_level = "trusted"
        """
        sandbox.write(".codex/config.toml", settings)

    def approve_hooks(self, sandbox):
        """As a person does in the TUI, so that no run needs a bypass flag."""
        sandbox.succeed("python", str(Path(__file__).resolve().with_name("codex_trust.py")))

    def command(self, prompt):
        return ["codex", "exec", "-s", "workspace-write", prompt]

    def write(self, name, line):
        return Call("apply_patch", f"*** Begin Patch\n*** Add File: {name}\n+{line}\n*** End Patch")

    def shell(self, command):
        return Call("exec_command", {"cmd": command, "yield_time_ms": 30_000})

    def mcp(self, tool, **arguments):
        return Call(tool, arguments, "mcp__loopdeck")

    def plan(self, todos):
        steps = [{"step": text, "status": status} for text, status in todos.items()]
        return [Call("update_plan", {"plan": steps})]


class Gemini:
    name = "gemini"
    program = "@google/gemini-cli/bundle/gemini.js"

    def set_up(self, sandbox, url):
        sandbox.environment |= {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": KEY}
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            # With a model named, it asks none to route. Only the 2.x models get `write_todos`.
            "model": {"name": "gemini-2.5-pro"},
        }
        sandbox.write(".gemini/settings.json", settings)
        sandbox.write(".gemini/trustedFolders.json", {str(PROJECT): "TRUST_FOLDER"})

    def approve_hooks(self, sandbox):
        """In a trusted folder it runs new hooks after a warning."""

    def command(self, prompt):
        return ["gemini", "-p", prompt, "--approval-mode", "yolo"]

    def write(self, name, line):
        return Call("write_file", {"file_path": name, "content": f"{line}\n"})

    def shell(self, command):
        return Call("run_shell_command", {"command": command})

    def mcp(self, tool, **arguments):
        return Call(f"mcp_loopdeck_{tool}", arguments)

    def plan(self, todos):
        items = [{"description": text, "status": status} for text, status in todos.items()]
        return [Call("write_todos", {"todos": items})]


CLIS = (Claude(), Codex(), Gemini())
