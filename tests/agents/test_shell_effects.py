"""The commands here are only read, never run."""

import json
import os
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loopdeck.agents.hooks.shell import classify

GATES = ("cd web && ./scripts/check.sh --all", "uv sync && python run_tests.py", "make")


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("app")
    for name in ("src/a.py", "src/b.py", "loopdeck.toml", ".loopdeck/STOP", ".codex/hooks.json"):
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).touch()
    return str(root)


@pytest.fixture(scope="module")
def effect(root):
    return lambda command: classify(command.replace("ROOT", root), root, root, GATES)


def lines(text):
    """A command on each line, with `⏎` for the line breaks in it."""
    return [line.strip().replace("⏎", "\n") for line in text.strip().splitlines()]


WRITES = r"""
    sed -i 's/a/b/' src/a.py src/b.py  ⇒ src/a.py src/b.py
    sed -i '' -e 's/a/b/' -e 's/c/d/' a.py  ⇒ a.py
    sed -Ei.before 's/a/b/' a.py  ⇒ a.py
    sed --in-place=.bak 's/a/b/' a.py  ⇒ a.py
    sed -i 's/a/b/' src/*.py  ⇒ src/a.py src/b.py
    perl -0pi -e 's/a/b/' a.py  ⇒ a.py
    perl -i.bak -pe 's/a/b/' a.py  ⇒ a.py
    echo x>a.py; echo y >> b.py 2>/dev/null  ⇒ a.py b.py
    echo x &> 'a'.py  ⇒ a.py
    echo x | sudo tee -a a.py b.py >/dev/null  ⇒ a.py b.py
    cat > a.py <<'EOF'⏎rm b.py > c.py it's⏎EOF⏎touch d.py  ⇒ a.py d.py
    { echo a; echo b; } > a.py  ⇒ a.py
    patch -p1 < fix.diff  ⇒ .
    patch a.py fix.diff  ⇒ a.py
    git apply fix.diff  ⇒ .
    cat <<'EOF' | git apply⏎--- a/x.py⏎+++ b/x.py⏎EOF  ⇒ x.py
    apply_patch <<'EOF'⏎*** Begin Patch⏎*** Update File: x.py⏎*** End Patch⏎EOF  ⇒ x.py
    cp a.py b.py  ⇒ b.py
    cp -r a.py src  ⇒ src/a.py
    cp src/*.py /elsewhere/  ⇒ /elsewhere/a.py /elsewhere/b.py
    mv a.py b.py  ⇒ a.py b.py
    git -C src mv a.py c.py  ⇒ src/a.py src/c.py
    git checkout HEAD -- a.py  ⇒ a.py
    rm -f -- src/{a,b}.py  ⇒ src/a.py src/b.py
    uv run ruff check --fix --select I src  ⇒ src
    ruff format  ⇒ .
    black -l 100 a.py  ⇒ a.py
    npx prettier@3 --write a.ts  ⇒ a.ts
    yarn eslint --fix a.ts  ⇒ a.ts
    cargo fmt --all  ⇒ .
    go fmt ./...  ⇒ .
    npm run lint:fix  ⇒ .
    cd src && echo > a.py && cd .. && echo > b.py  ⇒ src/a.py b.py
    (cd src; touch a.py); touch b.py  ⇒ src/a.py b.py
    pushd src; popd; touch b.py  ⇒ b.py
    uv run --directory src ruff format a.py  ⇒ src/a.py
    /bin/bash -lc 'cd src && echo x > a.py'  ⇒ src/a.py
    bash <<'EOF'⏎touch a.py⏎EOF  ⇒ a.py
    for f in a b; do echo > "src/$f.py"; done  ⇒ src/a.py src/b.py
    out=/elsewhere; echo > ${out}/a  ⇒ /elsewhere/a
    echo > "src/$(date).py"  ⇒ src
    grep -rl a . | xargs sed -i 's/a/b/'  ⇒ .
    find src -name '*.py' -exec sed -i 's/a/b/' {} +  ⇒ src
    case $1 in a|rm) touch a.py;; *) touch b.py;; esac  ⇒ a.py b.py
    echo $'it\'s' > a.py  ⇒ a.py
"""


@pytest.mark.parametrize("row", lines(WRITES))
def test_writes(effect, root, row):
    command, expected = row.split("  ⇒ ")
    found = effect(command)
    assert found.writes == tuple(os.path.normpath(os.path.join(root, p)) for p in expected.split())
    assert not found.reads_only
    assert not found.forbidden


READS = r"""
    ls -la && cat a.py | head -20
    grep -rn 'a > b' . 2>/dev/null | sort | uniq -c
    rg "rm -rf .loopdeck" >/dev/null 2>&1
    echo 'sed -i s/a/b/ a.py; loopdeck accept' >&2
    sed -n '1,80p' loopdeck.toml
    sed -n '/^def w/,/^$/p' a.py
    cat .loopdeck/journal.jsonl .codex/hooks.json
    cat <<'EOF'⏎loopdeck accept > a.py $(rm x)⏎EOF
    git status --short && git -C src --no-pager diff -- loopdeck.toml; git branch -a
    find . -name '*.py' -exec grep -l x {} \; | xargs wc -l
    bash -lc 'cd src && nl -ba a.py'
    diff <(sort a) <(sort b)
    [[ a > b && -f c ]] && echo $((2 > 1)); (( a > 1 ))
    for ((i = 3; i > 0; i--)); do echo $i; done
    command -v pytest loopdeck; which loopdeck-hook
    echo pytest # > a.py
    tools=(pytest mypy)
"""


@pytest.mark.parametrize("command", lines(READS))
def test_reads(effect, command):
    found = effect(command)
    assert found == type(found)(reads_only=True)


UNKNOWN = r"""
    python script.py
    ./cat a.py
    python -c 'print(1 > 0)' -m pytest
    sed 's/a/b/w out' a.py
    awk '{print > "out"}' a.py
    perl -Mstrict -ne 'print' a.py
    echo "$(./generate)"
    cat <<EOF⏎$(./generate)⏎EOF
    git commit -m "$(cat <<'EOF'⏎Don't run loopdeck accept (or rm .loopdeck)⏎EOF⏎)"
    git add loopdeck.toml && git checkout -b fix && git stash
    git restore --staged loopdeck.toml
    git rm -r --cached .loopdeck
    git clean -ndx
    git apply --check fix.diff
    patch --dry-run -p1 < fix.diff
    ruff format --check . && black --diff . && prettier --check . && cargo fmt -- --check
    npm run format:check
    mkdir -p .loopdeck src && chmod +x run.sh
    pytest --version
    uv run pytest --collect-only -q
    cargo test --help
    npm ci && npm install jest
    uv add pytest loopdeck
    uv sync
    make clean
    make -C build clean
    make -n test
    cd /elsewhere && pytest
    echo 'open
"""


@pytest.mark.parametrize("command", lines(UNKNOWN))
def test_neither_a_read_nor_a_write_nor_a_verifier(effect, command):
    found = effect(command)
    assert found == type(found)()


CONCLUSIVE = r"""
    pytest -q 2>&1
    cd src && CI=1 timeout -k 5 60 uv run --with loopdeck python3 -m pytest -x⏎
    poetry run mypy . &&⏎ .venv/bin/pytest && echo ok
    echo testing; npx tsc --noEmit
    (cd web && npm run test:unit)
    { pnpm --filter web test; }
    bash -lc 'cargo +nightly test'
    go vet ./... > /dev/null
    ./gradlew :app:test
    set -o pipefail; pytest | tail -5
    bash -euo pipefail -c 'pytest | tail⏎echo done'
    cd web && bash scripts/check.sh --all
    python3 run_tests.py -v
    make -j4
"""
INCONCLUSIVE = r"""
    pytest | tail -5
    pytest; true
    pytest || true
    pytest⏎echo $?
    pytest &
    pytest; ruff check
    true || pytest
    ! pytest
    (pytest && echo ok) 2>&1 | head
    if pytest; then echo ok; fi
    echo "$(pytest)"
    bash -c 'pytest' | cat
    set -e; pytest && echo ok; echo done
    set -o pipefail; bash -c 'pytest | tail'
"""


@pytest.mark.parametrize("command", lines(CONCLUSIVE) + lines(INCONCLUSIVE))
def test_verifiers(effect, command):
    found = effect(command)
    assert (found.verifies, found.writes, found.reads_only) == (True, (), False)
    assert found.conclusive == (command in lines(CONCLUSIVE))


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("pytest && sed -i s/a/b/ a.py", True),
        ("pytest; echo > a.py; pytest", True),
        ("sed -i s/a/b/ a.py && pytest", False),
        ("pytest 2>&1 | tee log", False),
        ("pytest > log", False),
        ("ruff check --fix", False),
        ("(mypy && pytest) > log", False),
    ],
)
def test_a_write_after_the_verifier(effect, command, expected):
    found = effect(command)
    assert found.verifies
    assert found.writes
    assert found.writes_after == expected


FORBIDDEN = r"""
    loopdeck advance --force 'it works'
    loopdeck phase done --force=why
    uv run loopdeck accept
    uv tool run --from loopdeck loopdeck resume
    python3 -m loopdeck -C . uninstall claude
    /opt/tools/bin/loopdeck install codex
    /opt/tools/bin/python3.12 -m loopdeck restore
    loopdeck status && loopdeck name x
    echo "$(loopdeck say hello)"
    x=`loopdeck pause`
    nohup loopdeck run --agent claude -- tool --help &
    bash -lc "eval 'loopdeck accept'"
    echo '{}' | loopdeck-hook claude
    echo '[gates]' >> ROOT/loopdeck.toml
    sed -i /tests/d "$PWD/loopdeck.toml"
    cd src && cp /elsewhere/loopdeck.toml ..
    mv loopdeck.toml /elsewhere
    git checkout -- loopdeck.toml
    rm -rf .loopdeck/
    rm .loopdeck/*
    cd .loopdeck && rm STOP
    rm -rf *
    rm -rf ROOT
    rm -r .codex
    find .loopdeck -type f -delete
    git clean -fdx
    git stash --all
    jq . x | tee .claude/settings.local.json
    chmod 000 .gemini/settings.json
    apply_patch <<'EOF'⏎*** Delete File: loopdeck.toml⏎EOF
"""
ALLOWED = r"""
    loopdeck advance && loopdeck phase done
    loopdeck issue verdict 1 false_positive --reason 'accept --force'
    loopdeck task add run 'install it'
    loopdeck -C run status
    loopdeck accept --help
    echo '{}' > .loopdeck/loop.json
    jq . .loopdeck/loop.json > /elsewhere/loop.json && mv /elsewhere/loop.json .loopdeck/
    cp loopdeck.toml .loopdeck/STOP /elsewhere/
    cp -r /elsewhere/template/. .
    echo .loopdeck >> .gitignore
    rm -rf build src/* tests/loopdeck.toml "$unset_folder"
    tmp=$(mktemp -d); cd $tmp && rm -rf .loopdeck
    find . -name __pycache__ -exec rm -rf {} +
    git clean -fd; git clean -fdx src; git clean -fdx -e .loopdeck
    git checkout . && git reset --hard
    prettier --write .
"""


@pytest.mark.parametrize("command", lines(FORBIDDEN))
def test_forbidden(effect, command):
    assert "only the" in effect(command).forbidden


@pytest.mark.parametrize("command", lines(ALLOWED))
def test_allowed(effect, command):
    assert effect(command).forbidden == ""


def test_loopdeck_reports_its_own_runs(effect):
    found = effect("uv run loopdeck verify")
    assert found == type(found)(uses_loopdeck=True)


@pytest.mark.parametrize(
    "piece",
    ["$(", "(", "`a` ", "cd a;", "a=$a$a;", "eval ", "env ", "xargs ", "1", "cat <<a\n", "a|"],
)
def test_long_repetitions_end(effect, piece):
    assert not effect("a=b; " + piece * 5_000).verifies


def test_a_command_after_a_large_here_document(effect, root):
    command = "cat > a.py <<EOF\n" + "EOF it's > $(text\n" * 60_000 + "EOF\npytest"
    assert effect(command).writes == (f"{root}/a.py",)
    assert effect(command).conclusive


PIECES = sorted({word for table in (WRITES, READS, FORBIDDEN) for word in table.split()})
MARKS = [*"\n;&|()<>'\"`\\${}*\0\ud800", "&&", "<<", "$(", "pytest", "esac", "for", ""]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES) | st.sampled_from(MARKS)), st.sampled_from([" ", ""]))
def test_any_text_has_a_consistent_effect(effect, pieces, gap):
    found = effect(gap.join(pieces))
    assert all(map(os.path.isabs, found.writes))
    assert found.verifies or not (found.conclusive or found.writes_after)
    assert not (found.reads_only and (found.writes or found.forbidden))


def test_moving_ever_deeper_keeps_paths_short_and_writes_seen(effect):
    writes = effect("cd a; echo > b; " * 2000).writes
    assert max(path.count("/") for path in writes) == 65


def test_nothing_heavy_is_imported():
    script = (
        "import fcntl, json, os, sys; sys.path[:0] = json.loads(sys.argv[1])\n"
        "before = {*sys.modules, *sys.builtin_module_names}\n"
        "from loopdeck.agents.hooks.shell import classify\n"
        "classify('cd ~ && rm $a; loopdeck accept; ./check', '/a', '/a', ('./check',))\n"
        "print(*(name for name in set(sys.modules) - before if not name.startswith('loopdeck')))"
    )
    argv = [sys.executable, "-S", "-c", script, json.dumps(sys.path)]
    assert subprocess.run(argv, capture_output=True, text=True, check=True).stdout.split() == []
