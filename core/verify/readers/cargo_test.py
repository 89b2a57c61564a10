"""`cargo test`: each test binary's report, and the doc-tests'."""

import re
from collections.abc import Iterator
from dataclasses import replace

from loopdeck.core.verify.readers.directories import Directories
from loopdeck.core.verify.readers.excerpts import head, one_line, tail
from loopdeck.core.verify.readers.sections import sections
from loopdeck.core.verify.readers.tally import Namesakes, counted, merged
from loopdeck.core.verify.report import Counts, Finding, Outcome, Output, Report

_START = re.compile(
    r"^(?: +Running (?:unittests )?(?P<source>\S+\.rs) \((?:.*/)?(?P<binary>\w+)-[0-9a-f]+\)\n+"
    r"| +Doc-tests (?P<documented>\S+)\n+)?running \d+ tests?$",
    re.MULTILINE,
)
_TEST = re.compile(
    r"^test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (.*)", re.MULTILINE
)
_RESULT = re.compile(r"^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored", re.MULTILINE)
_FAILURES = re.compile(r"^failures:\n((?:    \S.*\n)+)", re.MULTILINE)
_CAPTURED = re.compile(r"^(?:---- (.+) stdout ----|failures:|successes:)$", re.MULTILINE)
_PANIC = re.compile(r"^thread '([^'\n]*)'(?: \(\d+\))? panicked at .*\n", re.MULTILINE)
_ERROR = re.compile(r"^(?:Error: |error(?:\[E\d+\])?: |note: test did not panic).*", re.MULTILINE)
_FRAME = re.compile(r"(?:\bat|-->) (\S{1,500}\.rs):(\d+):\d+")
_DOC_LINE = re.compile(r"(\S+) - (.*?) ?\(line (\d+)\)")
_CRASH = re.compile(r"^  process didn't exit successfully: .*\((.+)\)$", re.MULTILINE)
_STOPPED = re.compile(r"^error: (?:doc)?test failed, to rerun", re.MULTILINE)
_WENT_ON = re.compile(r"^error: \d+ targets? failed:", re.MULTILINE)
_LIBTEST = re.compile(r"^test (?:result: |\S+ \.\.\. )|^ +Running .*\.rs \(", re.MULTILINE)


def read(output: Output) -> Report | None:
    if "running " not in output.text or not _LIBTEST.search(output.text):
        return None
    directories, namesakes = Directories(output), Namesakes()
    reports = [
        _binary(prefix, text, offset, directories, namesakes)
        for prefix, text, offset in _binaries(output.text)
    ]
    if not reports:
        return None
    stopped = _STOPPED.search(output.text) and not _WENT_ON.search(output.text)
    return merged([*reports, Report(complete=not stopped)])


def _binaries(log: str) -> Iterator[tuple[str, str, int]]:
    """The start of each binary's ids, what it printed, and where in the log."""
    crate = ""
    for start, text in sections(_START, log):
        # Cargo does not say whose `tests/api.rs` it runs, but a package's unit tests come first.
        if start["source"] in ("src/lib.rs", "src/main.rs"):
            crate = start["binary"]
        if start["source"]:
            prefix = f"{crate}::{start['source']}::".removeprefix("::")
        else:  # `--quiet` names no binary
            prefix = f"{start['documented']}::doc::" if start["documented"] else ""
        yield prefix, text, start.end()


def _binary(
    prefix: str, text: str, offset: int, directories: Directories, namesakes: Namesakes
) -> Report:
    result = _RESULT.search(text)
    outcomes = _outcomes(text, finished=bool(result))
    # With `--nocapture` a panic is printed as it happens, under the name of the test's thread.
    details = {panic[1]: panic[0] + rest for panic, rest in sections(_PANIC, text)}
    details |= {start[1]: rest for start, rest in sections(_CAPTURED, text) if start[1]}
    tests, findings = {}, []
    for name in sorted(outcomes, key=_source_order):
        doc = _DOC_LINE.fullmatch(name)
        short = f"{doc[1]} - {doc[2]}".removesuffix(" - ") if doc else name
        test = namesakes.unique(prefix + short)
        tests[test] = outcomes[name]
        if outcomes[name] is Outcome.FAILED:
            said = details.get(name, "")
            # A doc-test's panic has a line in generated code, so the example's own comes first.
            frames = [(doc[1], doc[3])] if doc else []
            place = directories.first_own([*frames, *_FRAME.findall(said)], offset)
            found = _failure(said, *place)
            findings.append(replace(found, test=test, name=short.rpartition("::")[2]))
    if result:
        counts = Counts(*map(int, result.groups()))
        return Report(tuple(findings), counts, tests, counts == counted(tests.values()))
    if crash := _CRASH.search(text):
        message = one_line(f"The tests of {prefix[:-2] or 'a binary'} crashed ({crash[1]})")
        findings.append(Finding(message, evidence=tail(text[: crash.end()])))
    return Report(tuple(findings), counted(tests.values()), tests, complete=False)


def _outcomes(text: str, *, finished: bool) -> dict[str, Outcome]:
    outcomes = {}
    for name, verdict in _TEST.findall(text.partition("\nfailures:\n")[0]):
        if verdict.partition(",")[0] == "ignored":
            outcomes[name] = Outcome.SKIPPED
        elif verdict == "FAILED":
            outcomes[name] = Outcome.FAILED
        elif verdict == "ok" or finished:  # a test's own output may displace the verdict
            outcomes[name] = Outcome.PASSED
    for names in _FAILURES.findall(text)[-1:]:
        outcomes |= {name.strip(): Outcome.FAILED for name in names.splitlines()}
    return outcomes


def _source_order(name: str) -> tuple[int, str]:
    """Tests finish in any order, and only the line tells an item's examples apart."""
    doc = _DOC_LINE.fullmatch(name)
    return int(doc[3]) if doc else 0, name


def _failure(said: str, path: str, line: int | None) -> Finding:
    if panic := _PANIC.search(said):
        return Finding(one_line(said[panic.end() :]), path, line, head(said[panic.start() :]))
    error = _ERROR.search(said)
    message = _FRAME.sub("", one_line(error[0])).removeprefix("note: ").strip() if error else ""
    return Finding(message or "The test failed", path, line, tail(said))
