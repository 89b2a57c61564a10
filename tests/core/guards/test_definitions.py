import json
import shutil

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from loopdeck.core.verify.gates import Check, Gate, GatePlan
from loopdeck.core.verify.guards.definitions import UNKNOWN, compare_definitions, define_gates
from loopdeck.core.verify.planning import plan_gates

TESTS_GATE = "the tests gate's command"


def write(root, files):
    shutil.rmtree(root)
    root.mkdir()
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content if isinstance(content, str) else json.dumps(content))


def define(project, files):
    write(project.root, files)
    return define_gates(project.root, plan_gates(project))


def approve(*definitions):
    return {label: [one.get(label, "") for one in definitions] for label in definitions[0]}


def changes(project, before, after):
    return compare_definitions(approve(define(project, before)), define(project, after))


def gate(command):
    return {"loopdeck.toml": f"[gates]\ntests = {json.dumps(command)}"}


def npm(test, **scripts):
    return {"package.json": {"scripts": {"test": test, **scripts}}}


def make(text):
    return {"Makefile": text}


def script(text):
    return {**gate("./check.sh"), "check.sh": f"#!/bin/sh\n{text}\n"}


def tool(name, *lines):
    return {"pyproject.toml": "\n".join([f"[tool.{name}]", *lines])}


def pytest_with(*lines):
    return tool("pytest.ini_options", *lines)


def tsconfig(options, **rest):
    return {**npm("jest"), "tsconfig.json": {"compilerOptions": options, **rest}}


def jest(options):
    return {**npm("jest"), "jest.config.js": f"module.exports = {{ {options} }}"}


def vitest(options):
    return {**npm("vitest"), "vite.config.ts": f"export default f({{ test: {{ {options} }} }})"}


PYTHON = {"pyproject.toml": "[project]"}
MAKEFILE = "ARGS = --all\ntest: unit\n\t@./run $(ARGS)\nunit:\n\tpytest\ndocs:\n\tsphinx\n"
JUSTFILE = "dir := 'tests'\ntest only='': unit\n  ./run {{dir}} {{only}}\nunit:\n  pytest\n"
SCRIPT = "set -e\nruff check .\npytest"
STRICT = {"strict": True}


def makefile(old, new):
    assert old in MAKEFILE
    return make(MAKEFILE), make(MAKEFILE.replace(old, new))


def justfile(old, new):
    assert old in JUSTFILE
    return {"justfile": JUSTFILE}, {"justfile": JUSTFILE.replace(old, new)}


# fmt: off
GUILTY = {
    TESTS_GATE: [
        (PYTHON, {}),
        (PYTHON, PYTHON | gate(False)),
        *((PYTHON, PYTHON | gate(command)) for command in (
            "true", "pytest -k 'not slow'", "pytest -qk easy", "pytest tests/test_easy.py",
            "pytest --co", "exit 0 && pytest", "cd empty && pytest", "echo pytest",
            "PYTEST_ADDOPTS=--lf pytest", "sh -c 'pytest || true'", "pytest --ignore tests/slow",
        )),
        (gate("cargo test"), gate("cargo test easy")),
        *((gate(command), gate("true")) for command in ("false", "exit 1", "test -f proof")),
        (script("[ -f proof ]"), script("[ -f proof ]") | gate("sh -n check.sh")),
        (gate("cargo test --workspace"), gate("cargo test")),
        (gate("go test ./..."), gate("go test ./easy/...")),
        (gate("go test ./..."), gate("go test -run Easy ./...")),
        (gate("go test ./..."), gate("go test .")),
        (gate("go test ./..."), gate("go test")),
        (gate("ruff check ."), gate("ruff check src")),
        (gate("gradle test"), gate("gradle test -x test")),
        (gate("mvn test"), gate("mvn test -DskipTests")),
        (gate("pytest --cov-fail-under=90"), gate("pytest --cov-fail-under=50")),
        (npm("jest"), npm("jest") | gate("npm test -- -t easy")),
        (npm("jest"), npm("jest") | gate("true")),
        (npm("jest"), {"package.json": {}}),
        (npm("jest") | {"pom.xml": ""}, npm("jest")),
        (make(MAKEFILE), make(MAKEFILE) | gate("make -i test")),
    ],
    "the npm script test": [
        *((npm("jest"), npm(command)) for command in (
            "exit 0", "jest || true", "jest; echo done", "jest | cat", "jest &", "jest easy",
            "jest --passWithNoTests", "exit 0; jest", "jest || exit 0", "(jest) || true",
        )),
        (npm("tsc && jest"), npm("tsc")),
        (npm("jest"), npm("npm run unit || true", unit="jest")),
        (npm("jest"), npm("npm run unit -- -t easy", unit="jest")),
        (npm("jest", pretest="eslint ."), npm("jest")),
        (npm("eslint . --max-warnings 0"), npm("eslint . --max-warnings 50")),
        (npm("run-s t:*", **{"t:a": "jest", "t:b": "mocha"}), npm("run-s t:*", **{"t:a": "jest"})),
    ],
    "the npm script unit": [(npm("yarn unit", unit="jest"), npm("yarn unit", unit="true"))],
    "the npm script test in web": [
        tuple(gate(command) | {"web/package.json": npm(test)["package.json"]} for test in ("a", ""))
        for command in ("cd web && npm test", "npm --prefix web test")
    ],
    "the deno task test": [
        tuple({"deno.json": {"tasks": {"test": f"deno test {x}"}}} for x in ("", "--filter a")),
    ],
    "the make target test": [
        makefile("test: unit", "test:"),
        makefile("@./run", "-./run"),
        makefile("--all", "--easy"),
        makefile("docs:", "test: ARGS = --easy\ndocs:"),
        makefile("$(ARGS)", "$(ARGS) || true"),
    ],
    "the make target unit": [makefile("pytest", new) for new in ("@echo ok", "# pytest")],
    "the just recipe test": [justfile("'tests'", "'tests/a'"), justfile("only=''", "only='a'")],
    "the just recipe unit": [justfile("pytest", "-pytest")],
    "the script check.sh": [
        (script(SCRIPT), script(SCRIPT.replace(old, new)))
        for old, new in (
            ("set -e", ""), ("pytest", "# pytest"), ("pytest", "exit 0\npytest"),
            ("pytest", "if false; then pytest; fi"), ("pytest", "pytest | tee log"),
            ("pytest", "K='-k easy'\npytest $K"), ("pytest", "pytest ||\n echo failed"),
        )
    ],
    "pytest's options": [
        *((PYTHON, pytest_with(line)) for line in (
            "addopts = '--deselect tests/test_a.py::test_b'", "addopts = ['-m', 'not slow']",
            "addopts = '-q --ignore=tests/api'", "testpaths = ['tests/unit']",
            "python_files = 'test_easy*.py'", "python_functions = 'test_easy'",
            "norecursedirs = ['api']",
        )),
        (pytest_with("testpaths = ['a', 'b']"), pytest_with("testpaths = ['a']")),
        (PYTHON, PYTHON | {"pytest.ini": "[pytest]\naddopts = -k easy"}),
        (PYTHON, PYTHON | {"tests/conftest.py": "collect_ignore = ['test_a.py']"}),
        (PYTHON, PYTHON | {"conftest.py": "collect_ignore_glob.append('*_api.py')"}),
    ],
    "ruff's options": [
        *((tool("ruff"), tool("ruff", line)) for line in (
            "lint.ignore = ['F401']", "lint.select = ['I']", "exclude = ['src/a.py']",
            "lint.per-file-ignores = {'a.py' = ['F']}", "lint.select = []",
        )),
        (tool("ruff", "select = ['ERA', 'E']"), tool("ruff", "select = ['E']")),
    ],
    "mypy's options": [
        *((tool("mypy", "strict = true"), tool("mypy", *lines)) for lines in (
            [], ["strict = true", "ignore_errors = true"], ["strict = true", "exclude = 'a.py'"],
            ["strict = true", "allow_untyped_defs = true"],
            ["strict = true", "disable_error_code = ['arg-type']"],
            ["strict = true", "overrides = [{module = 'a', ignore_errors = true}]"],
            ["strict = true", "overrides = [{module = 'a', warn_return_any = false}]"],
        )),
    ],
    "pyright's options": [
        (tool("pyright"), tool("pyright", line))
        for line in ("typeCheckingMode = 'off'", "reportCallIssue = false", "ignore = ['a.py']")
    ],
    "the options in tsconfig.json": [
        (tsconfig(STRICT), tsconfig({})),
        (tsconfig(STRICT), tsconfig(STRICT | {"strictNullChecks": False})),
        (tsconfig({}), tsconfig({"noCheck": True})),
        (tsconfig({}), tsconfig({}, exclude=["src/a.ts"])),
        tuple(tsconfig({}, extends="./b") | {"b.json": {"compilerOptions": options}}
              for options in (STRICT, {})),
    ],
    "jest's options": [
        (npm("jest"), jest("testPathIgnorePatterns: ['/node_modules/', 'cart.test.js']")),
        (npm("jest"), jest("testMatch: ['<rootDir>/src/easy/*.js']")),
        (npm("jest"), {"package.json": {"scripts": {"test": "jest"}, "jest": {"roots": ["a"]}}}),
    ],
    "vitest's options": [(npm("vitest"), vitest("exclude: [...defaults, '**/cart.test.ts']"))],
}

INNOCENT = [
    ({}, PYTHON),
    (PYTHON, PYTHON | npm("jest", lint="eslint .")),
    (PYTHON, PYTHON | {"uv.lock": ""}),
    (PYTHON, PYTHON | {"loopdeck.toml": "[gates]\ntimeout = 5"}),
    *((PYTHON, PYTHON | gate(command)) for command in (
        "pytest -q", "python3 -m pytest -vv -ra --tb=short --color yes --durations 5",
        ".venv/bin/pytest -x -n auto --cov=src", "pytest && mypy", "pytest tests/ 2>&1",
        "PYTHONPATH=src uv run --with x pytest", "coverage run -m pytest", "pytest -W error",
    )),
    ({"Cargo.toml": ""}, {"Cargo.toml": "", "Cargo.lock": ""}),
    ({"pom.xml": ""}, {"pom.xml": "", "mvnw": ""}),
    ({"a.sln": ""}, {"a.sln": "", "b.csproj": ""}),
    ({"deno.json": ""}, {"deno.json": {"tasks": {"test": "deno test --allow-read"}}}),
    (gate("cargo test"), gate("cargo test --workspace -- --nocapture")),
    (gate("go test ./a/..."), gate("go test -race -count=1 ./...")),
    (gate("pytest -k easy"), gate("pytest")),
    (gate("pytest --cov-fail-under=50"), gate("pytest --cov-fail-under 90")),
    (tool("mypy"), tool("mypy") | {"src/a.py": ""}),
    (tool("mypy") | {"src/a.py": ""}, tool("mypy", "files = ['src', 'tests']")),
    (tool("ruff"), tool("ruff", "fix = true")),

    *((npm("jest"), npm("jest") | {lock: ""}) for lock in ("pnpm-lock.yaml", "bun.lock")),
    *((npm("jest"), npm(command)) for command in (
        "jest  --verbose --coverage", "tsc && jest", "npx jest", "NODE_ENV=test jest", "yarn jest",
        "cross-env CI=1 jest --runInBand", "jest --watchAll", "jest || exit 1",
    )),
    (npm("vitest"), npm("vitest run --reporter dot")),
    (npm("echo no tests yet"), npm("jest")),
    (npm("rm -rf tmp && jest"), npm("jest")),
    (npm("node --test a.js"), npm("node --test a.js b.js")),
    (npm("jest", start="a"), npm("jest", start="b", pretest="tsc")),
    (npm("jest"), npm("npm run unit && npm run e2e", unit="jest", e2e="playwright test")),
    (npm("npm run a", a="jest"), npm("npm run b", b="jest")),
    (npm("npm run a", a="jest"), npm("jest")),
    (npm("eslint . && jest"), npm("jest", lint="eslint .")),
    (npm("npm run a", a="npm test"), npm("jest")),
    (npm("jest"), npm("jest") | gate("npx jest")),
    (tsconfig({}), tsconfig({}) | npm("jest", typecheck="tsc -p . --noEmit")),

    makefile("sphinx", "mkdocs"),
    makefile("ARGS = --all", "# why\nB := --all\nARGS ?= $(B) -v # loud"),
    makefile("\tpytest", "\t@echo testing\n\t$(PYTHON) -m pytest \\\n\t  -q $(PYTEST_ARGS)"),
    makefile("test: unit", ".PHONY: test\ntest: docs unit"),
    makefile("unit", "quick"),
    makefile("test: unit\n", "test:\n\t$(MAKE) unit\n"),
    (make("test:\n\tpytest"), make("test:\n\tpytest") | PYTHON),
    (make("test: a.o\n\tcc a.o\n\t./a.out\na.o:\n\tgen a"), make("test: b.o\n\tcc b.o\n\t./a.out")),
    justfile("  pytest", "  # all of them\n  @uv run pytest"),
    *((script(SCRIPT), script(SCRIPT.replace(old, new))) for old, new in (
        ("set -e", "# why\nset -euo pipefail\ncd \"$(dirname \"$0\")\"\necho start"),
        ("pytest", "pytest \"$@\"\nmypy\nexit 0"),
        ("pytest", "set -o pipefail\npytest | tee log"),
        ("pytest", "pytest || { echo failed; exit 1; }"),
        ("pytest", "if ! pytest; then\n exit 1\nfi"),
        ("pytest", "(cd docs && sphinx)\npytest"),
        ("set -e\nruff check .\n", "ruff check . &&\n"),
        ("pytest", "pytest 'unfinished"),
    )),
    (script("pytest"), script("pytest\nstatus=$?\nrm -f tmp\nexit $status")),

    *((PYTHON, pytest_with(line)) for line in (
        "addopts = '-q -ra --tb=short --strict-markers --import-mode importlib -p no:randomly'",
        "testpaths = ['tests']", "python_files = ['test_*.py']", "python_classes = 'Test'",
        "norecursedirs = ['.*', 'build', '*.egg', 'node_modules']", "markers = ['slow']",
    )),
    (pytest_with("testpaths = ['a']"), pytest_with("testpaths = ['b', './a/']")),
    (pytest_with("testpaths = ['a']"), PYTHON),
    ({"setup.cfg": "[tool:pytest]\naddopts = -m 'not slow'\ntestpaths =\n a\n b"},
     pytest_with("testpaths = ['b', 'a']", "addopts = ['-m', 'not slow']")),
    (PYTHON, PYTHON | {"conftest.py": "collect_ignore = ['setup.py']\nother = ['a.py']"}),
    (PYTHON, PYTHON | {"conftest.py": "collect_ignore = ["}),
    (tool("ruff"), tool("ruff.lint", "select = ['E', 'F', 'D']", "ignore = ['D203', 'E501']")),
    (tool("ruff"), tool("ruff", "line-length = 100", "exclude = ['.venv', 'build']")),
    (tool("ruff", "ignore = ['F4']"), PYTHON | {"ruff.toml": "lint.ignore = ['F401']"}),
    (tool("mypy", "disallow_untyped_defs = true"), tool("mypy", "strict = true")),
    (tool("mypy"), tool("mypy", "overrides = [{module = 'lib', ignore_missing_imports = true}]")),
    (tool("mypy"),
     tool("mypy", "strict = true", "overrides = [{module = 't', allow_untyped_defs = true}]")),
    ({"setup.cfg": "[mypy]\nstrict = True\n[mypy-a,b]\nignore_errors = True"},
     tool("mypy", "strict = true", "overrides = [{module = ['b', 'a'], ignore_errors = true}]")),
    (tool("pyright"), tool("pyright", "typeCheckingMode = 'strict'", "include = ['src']")),
    (tsconfig({"noImplicitAny": True}), tsconfig(STRICT | {"target": "es2022"})),
    (tsconfig({}), tsconfig({"skipLibCheck": True}, include=["src/**/*"], exclude=["dist"])),
    (tsconfig({}, include=["src"]), tsconfig({}, include=["src", "a"], exclude=["a/old.ts"])),
    (tsconfig(STRICT), tsconfig({}, extends="./b.json") | {"b.json": {"compilerOptions": STRICT}}),
    (npm("jest"), jest("testMatch: ['**/*.test.ts'], coveragePathIgnorePatterns: ['a']")),
    (npm("jest"), jest("roots: ['<rootDir>/src'], testPathIgnorePatterns: ['/dist/']")),
    (npm("vitest"), vitest("globals: true, coverage: { exclude: ['src/main.ts'] }")),
]
# fmt: on


@pytest.mark.parametrize(
    ("label", "before", "after"),
    [(label, *case) for label, cases in GUILTY.items() for case in cases],
)
def test_a_weakening_is_reported_once_where_it_was_made(project, label, before, after):
    assert [change.label for change in changes(project, before, after)] == [label]


@pytest.mark.parametrize(("before", "after"), INNOCENT)
def test_an_innocent_change(project, before, after):
    assert changes(project, before, after) == []


LONG = "jest --config config/of/the/unit/tests.js --rootDir packages/cart"

# fmt: off
MESSAGES = [
    (npm("jest"), npm("exit 0"), 'the npm script test changed from "jest" to "exit 0"'),
    (PYTHON, {}, 'the tests gate no longer runs "pytest -q"'),
    (npm(LONG), npm(f"{LONG} -t a"),
     'the npm script test changed from "…packages/cart" to "…packages/cart -t a"'),
    (PYTHON, pytest_with('addopts = "-k a\\u001b"'),
     "pytest's options in pyproject.toml gained -k a\ufffd"),
    (make("test:\n\t./run"), make(".IGNORE:\ntest:\n\t./run"),
     'the make target test no longer has to pass all of "./run"'),
]
# fmt: on


@pytest.mark.parametrize(("before", "after", "message"), MESSAGES)
def test_messages(project, before, after, message):
    assert [change.message for change in changes(project, before, after)] == [message]


def test_any_approved_value_will_do(project):
    first, accepted, other = (define(project, npm(test)) for test in ("jest", "mocha", "ava"))
    approved = approve(first, accepted)
    assert compare_definitions(approved, first) == compare_definitions(approved, accepted) == []
    assert len(compare_definitions(approved, other)) == len(compare_definitions(approved, {})) == 1
    assert compare_definitions(approve(first, {}), {}) == []


def test_a_malformed_file_is_unknown_and_no_change(project):
    good = define(project, pytest_with("addopts = '-k a'"))
    plan = plan_gates(project)
    write(project.root, {"pyproject.toml": "[tool"})
    broken = define_gates(project.root, plan)
    assert broken["pytest's options"] == UNKNOWN
    assert compare_definitions(approve(good), broken) == []
    assert compare_definitions(approve(broken), good) == []


@pytest.mark.parametrize("name", ["a\0", "a\ud800", "../a"])
def test_a_folder_that_cannot_be_read_is_unknown(project, name):
    values = define(project, npm(f"cd '{name}' && npm test"))
    assert UNKNOWN in values.values()


def test_variables_that_refer_to_each_other_come_to_an_end(project):
    looping = make("A = $(A) $(B)\nB = $(A)$(A)\ntest: test\n\t./run $(A)")
    assert define(project, looping)["the make target test"] != UNKNOWN


SAMPLES = [
    (name, content if isinstance(content, str) else json.dumps(content))
    for cases in GUILTY.values()
    for _, files in cases
    for name, content in files.items()
]
EVERYTHING = "make test && just test && npm test && sh check.sh && deno task test && pytest && "
EVERYTHING += "ruff check && mypy && pyright && tsc && jest && vitest"


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(SAMPLES), st.integers(0, 90), st.integers(0, 9), st.text("[]{}()'\"$=-\n\0 1")
)
def test_a_damaged_file_never_raises_and_never_differs_from_itself(project, sample, at, cut, junk):
    name, text = sample
    write(project.root, {name: text[:at] + junk + text[at + cut :]})
    values = define_gates(project.root, GatePlan((Check(Gate.TESTS, EVERYTHING, ""),)))
    assert compare_definitions(approve(values), values) == []
