import json

import pytest

from loopdeck.core.plans.importing import bring_in
from loopdeck.core.supervisor import Supervisor


@pytest.fixture
def supervisor(project):
    return Supervisor(project)


@pytest.fixture
def load(project, supervisor):
    """Write a plan, given as text or as a JSON document, and import it."""

    def load(plan, name="plan.txt", **options):
        path = project.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(plan if isinstance(plan, str) else json.dumps(plan))
        return bring_in(supervisor, path, **options)

    return load


@pytest.fixture
def needs(load):
    return lambda plan, **options: {t.id: t.depends_on for t in load(plan, **options).tasks}
