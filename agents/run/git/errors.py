"""The two ways in which a commit fails that an agent can put right."""

from loopdeck.core import text
from loopdeck.core.errors import LoopError


class Collided(LoopError):
    def __init__(self, files: list[str], kept: str) -> None:
        super().__init__(f"Other work also changed {text.some(files)}. This is kept on {kept}.")
        self.files = files
        self.kept = kept


class Rejected(LoopError):
    def __init__(self, output: str) -> None:
        super().__init__(f"A commit hook refused the work.\n{output}".strip())
        self.output = output
