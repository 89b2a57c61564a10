"""JUnit XML, which many test runners can write."""

from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from loopdeck.core.verify.report import Outcome


@dataclass(frozen=True)
class Case:
    suites: tuple[str, ...]  # the names of the suites around it, outermost first
    classname: str
    name: str
    file: str
    line: int | None
    outcome: Outcome
    message: str = ""  # these three describe its first failure or error
    kind: str = ""
    details: str = ""


def read_cases(path: Path) -> list[Case] | None:
    """The test cases of a report. None if the file is missing, cut short or something else."""
    try:
        top = ElementTree.parse(path).getroot()
    except (OSError, ElementTree.ParseError, ValueError, LookupError):
        return None
    return _cases(top, ()) if top.tag in ("testsuites", "testsuite") else None


def _cases(element: ElementTree.Element, suites: tuple[str, ...]) -> list[Case]:
    if element.tag == "testcase":
        return [_case(element, suites)]
    if element.tag == "testsuite":
        suites = (*suites, element.get("name", ""))
    return [case for child in element for case in _cases(child, suites)]


def _case(element: ElementTree.Element, suites: tuple[str, ...]) -> Case:
    line = element.get("line", "")
    known = (
        suites,
        element.get("classname", ""),
        element.get("name", ""),
        element.get("file", ""),
        int(line) if line.isdecimal() else None,
    )
    for child in element:
        if child.tag in ("failure", "error"):
            problem = child.get("message", ""), child.get("type", ""), child.text or ""
            return Case(*known, Outcome.FAILED, *problem)
    return Case(*known, Outcome.PASSED if element.find("skipped") is None else Outcome.SKIPPED)
