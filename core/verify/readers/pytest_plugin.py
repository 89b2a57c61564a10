"""Takes what loopdeck added out of pytest's environment, so that no test passes it on.

A copy of this file runs in the project's own Python, which may be old and has no loopdeck.
"""

import os

OPTIONS = "LOOPDECK_PYTEST_OPTIONS"  # the part of PYTEST_ADDOPTS that is loopdeck's


def pytest_configure() -> None:
    options = os.environ.pop(OPTIONS, "")
    _keep("PYTEST_ADDOPTS", os.environ.get("PYTEST_ADDOPTS", "").replace(options, "").strip())
    folders = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    here = os.path.dirname(__file__)
    _keep("PYTHONPATH", os.pathsep.join(folder for folder in folders if folder != here))


def _keep(name: str, value: str) -> None:
    if value:
        os.environ[name] = value
    else:
        os.environ.pop(name, None)
