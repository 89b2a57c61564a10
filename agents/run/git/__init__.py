"""The git side of a run: its branch, a bench for each piece of work, and a commit for each."""

from loopdeck.agents.run.git.bench import Bench
from loopdeck.agents.run.git.errors import Collided, Rejected
from loopdeck.agents.run.git.repository import Repository

__all__ = ["Bench", "Collided", "Rejected", "Repository"]
