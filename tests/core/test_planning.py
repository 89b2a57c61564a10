import json
import os
import shutil
import subprocess

import pytest

from loopdeck.core.errors import BadInput
from loopdeck.core.verify.gates import Check, Gate
from loopdeck.core.verify.planning import plan_gates, plan_inputs


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content if isinstance(content, str) else json.dumps(content))


def commands(project, files):
    write(project.root, files)
    return [check.command for check in plan_gates(project).checks]


def package(**scripts):
    return {"package.json": {"scripts": scripts}}


PYTEST = "pytest -q"
GO = ["go build ./...", "go vet ./...", "go test ./..."]
JS = package(check="x", test="x")

# fmt: off
DETECTED = [
    ({}, []),
    ({"Cargo.toml": "", "Cargo.lock": ""}, ["cargo check --locked", "cargo test"]),
    ({"Cargo.toml": ""}, ["cargo check", "cargo test"]),
    ({"go.mod": ""}, GO),
    ({"deno.json": ""}, ["deno test"]),
    ({"deno.json": {"tasks": {"test": "deno test --watch"}}}, ["deno test"]),
    ({"deno.jsonc": '{/* a */ "tasks": {"test": "x //,}",}, // b\n}'}, ["deno task test"]),

    (package(test="x", lint="x", typecheck="x", check="x", build="x"),
     ["npm run build", "npm run typecheck", "npm run lint", "npm test"]),
    (package(test='echo "Error: no test specified" && exit 1', lint="", build=None), []),
    ({"package.json": {"scripts": []}}, []),
    ({**package(), "tsconfig.json": "{} // strict"}, ["tsc --noEmit"]),
    ({**package(), "tsconfig.json": {"files": [], "references": [{}]}}, ["tsc --build"]),
    ({**package(), "tsconfig.json": "", ".pnp.cjs": ""}, ["yarn tsc --noEmit"]),
    ({**JS, "tsconfig.json": ""}, ["npm run check", "npm test"]),
    ({**JS, "pnpm-lock.yaml": "", "package-lock.json": ""}, ["pnpm run check", "pnpm test"]),
    ({**JS, "yarn.lock": ""}, ["yarn run check", "yarn test"]),
    ({**JS, "bun.lock": ""}, ["bun run check", "bun run test"]),
    ({"package.json": {"packageManager": "pnpm@9.1.0", "scripts": {"test": "x"}}, "yarn.lock": ""},
     ["pnpm test"]),
    (package(test="jest --watchAll"), ["npm test -- --watch=false --watchAll=false"]),
    ({**package(test="ng test"), "yarn.lock": ""}, ["yarn test --watch=false"]),
    (package(test="vitest --watch"), ["npm test -- --run"]),
    (package(test="jest --watchAll=false"), ["npm test"]),
    (package(build="react-scripts build"), ["CI=false npm run build"]),

    *(({name: ""}, [PYTEST]) for name in ("pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini")),
    ({"pyproject.toml": "[tool.ruff.lint]\n[tool.mypy]\n[tool.pyright]"},
     ["mypy .", "pyright", "ruff check .", PYTEST]),
    ({"tox.ini": "", ".ruff.toml": "fix = true", "pyrightconfig.json": ""},
     ["pyright", "ruff check --no-fix .", PYTEST]),
    ({"setup.cfg": "[mypy]\nfiles = a,\n  100%"}, ["mypy", PYTEST]),
    ({"pyproject.toml": "[tool.mypy]\npackages = ['a']"}, ["mypy", PYTEST]),
    ({"pyproject.toml": "[tool.mypy]\nfiles = 'a'", "mypy.ini": "[mypy]"}, ["mypy .", PYTEST]),
    ({"setup.cfg": "[mypy]", "src/a/__init__.py": ""}, ["mypy src", PYTEST]),
    ({"pyproject.toml": "", "uv.lock": ""}, ["uv run pytest -q"]),
    ({"pyproject.toml": "", "poetry.lock": ""}, ["poetry run pytest -q"]),
    ({"go.mod": "", "pyproject.toml": "[tool.codespell]", "setup.cfg": "[bumpversion]"}, GO),
    ({"Gemfile": "", "tox.ini": "[flake8]"}, []),
    ({"go.mod": "", "tox.ini": "[pytest]"}, [*GO, PYTEST]),
    ({"go.mod": "", "setup.cfg": "", "tests/test_a.py": ""}, [*GO, PYTEST]),

    ({"pom.xml": ""}, ["mvn test"]),
    ({"build.gradle.kts": ""}, ["gradle test"]),
    ({"settings.gradle": "", "gradlew": ""}, ["sh ./gradlew test"]),
    ({"App.csproj": ""}, ["dotnet test"]),
    ({"App.csproj": "", "My App.sln": ""}, ["dotnet test 'My App.sln'"]),

    ({"Makefile": "test lint: a\n\tx\nbuild:: ; x"}, ["make build", "make lint", "make test"]),
    ({"Makefile": "a \\\n  test: $(B:.c=.o) # c=d\r\n\tx\r\n"}, ["make test"]),
    ({"Makefile": "test := x\nlint ::= x\nbuild = a:b\n.PHONY: test\n# test:\na:\n\ttest: x"}, []),
    ({"Makefile": "test: A = 1\nunit-test:\ndefine B\nlint:\nendef\n"}, []),
    ({"GNUmakefile": "lint:\n\tx", "Makefile": "test:\n\tx"}, ["make lint"]),
    ({"makefile": ".PHONY: test\ntest:\n\tx", "test/a": ""}, ["make test"]),
    ({"Justfile": "@test *args: a\n  x\nlint level='a:b' $c=\"\":\n  x\nbuild target:\n  x"},
     ["just lint", "just test"]),
    ({".justfile": "test := 'x'\nalias lint := l\nl:\n  x\nbuild +a:\n  x"}, ["just lint"]),

    ({"pytest.ini": "", "Makefile": "test:\n\t@echo Testing\n\t$(PYTHON) -m pytest -v tests/"},
     [PYTEST]),
    ({"go.mod": "", "Makefile": "test: build\n\t$(GO) vet ./... && go test ./..."}, GO),
    ({"go.mod": "", "Makefile": "test:\n\tgo test -race ./..."}, [*GO, "make test"]),
    ({"pytest.ini": "", "Makefile": "test: e2e\n\tpytest"}, [PYTEST, "make test"]),
    ({"pytest.ini": "", "Makefile": "test:\n\tpytest\n\n\t./e2e 'a"}, [PYTEST, "make test"]),
    ({"pytest.ini": "", "justfile": "test *a:\n  uv run pytest {{ a }}\n\nb:\n  x"}, [PYTEST]),
    ({"Makefile": "test:\n\tx", "justfile": "test:\n  make test"}, ["make test"]),

    ({"pyproject.toml": "[project]", **package(test="x", build="x"), "Cargo.toml": ""},
     ["cargo check", "npm run build", "cargo test", "npm test", PYTEST]),
]
# fmt: on


@pytest.mark.parametrize(("files", "expected"), DETECTED)
def test_detection(project, files, expected):
    assert commands(project, files) == expected
    assert {project.root / name.partition("/")[0] for name in files} <= set(plan_inputs(project))


def test_a_check_knows_its_gate_and_origin(project):
    write(project.root, {**package(test="x"), "loopdeck.toml": "gates.lint = 'x'"})
    assert plan_gates(project).checks == (
        Check(Gate.LINT, "x", "loopdeck.toml"),
        Check(Gate.TESTS, "npm test", "package.json has a test script"),
    )


def test_each_gate_is_set_turned_off_or_detected_on_its_own(project):
    settings = "[gates]\nbuild = false\ntests = 'gotestsum'\ntimeout = 5"
    assert commands(project, {"go.mod": "", "loopdeck.toml": settings}) == [GO[1], "gotestsum"]
    assert plan_gates(project).timeout == 5


def test_the_override_replaces_detection_but_not_explicit_gates(project):
    settings = "gates.lint = 'a'\nverification.default_verifier_override = 'b && c'"
    write(project.root, {"go.mod": "", "package.json": "{", "loopdeck.toml": settings})
    planned = [(check.gate, check.command) for check in plan_gates(project).checks]
    assert planned == [(Gate.LINT, "a"), (Gate.TESTS, "b && c")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("package.json", '{"scripts":'),
        ("package.json", "[]"),
        ("pyproject.toml", "[tool"),
        ("setup.cfg", "no section"),
        ("deno.json", "{"),
    ],
)
def test_a_malformed_file_is_named(project, name, content):
    with pytest.raises(BadInput, match=f"^Cannot read {name}: .*$"):
        commands(project, {name: content})


def test_an_executable_wrapper_is_run_directly(project):
    (project.root / "mvnw").touch(0o755)
    assert commands(project, {"pom.xml": ""}) == ["./mvnw test"]


def test_a_workspace_lends_its_manager_only_within_the_repository(project):
    write(project.root.parent, {"pnpm-lock.yaml": ""})
    assert commands(project, package(test="x")) == ["npm test"]
    (project.root.parent / ".git").mkdir()
    assert commands(project, {}) == ["pnpm test"]


def test_the_venv_serves_when_its_manager_is_not_installed(project, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert commands(project, {"pytest.ini": "", "uv.lock": "", ".venv/bin/a": ""}) == [PYTEST]
    (tmp_path / "uv").touch(0o755)
    assert commands(project, {}) == ["uv run pytest -q"]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (package(), "true"),
        ({"loopdeck.toml": "gates.tests = 'cd web && npm test'"}, "true"),
        ({"pytest.ini": ""}, None),
    ],
)
def test_ci_is_set_only_for_javascript(project, monkeypatch, files, expected):
    monkeypatch.delenv("CI", raising=False)
    write(project.root, files)
    assert plan_gates(project).environment.get("CI") == expected


def test_planning_runs_and_writes_nothing(project):
    commands(project, {"Makefile": "A := $(shell touch ran)\ntest:\n\ttouch ran"})
    assert os.listdir(project.root) == ["Makefile"]


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_a_test_folder_does_not_keep_make_from_running_the_tests(project):
    (command,) = commands(project, {"Makefile": "test:\n\tfalse", "test/a": ""})
    assert subprocess.run(command, shell=True, cwd=project.root, capture_output=True).returncode
