from contextlib import closing

import pytest

from support.driving import Site


@pytest.fixture
def site(project):
    with closing(Site(project)) as site:
        yield site
