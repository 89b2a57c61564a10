import pytest

from loopdeck.core.verify.readers import dispatch
from support.outputs import fixture_names, load_output

OWNERS = {
    "cargo_test": "cargo/",
    "cc": "cc/",
    "deno": "deno/",
    "eslint": "eslint/",
    "go_build": "go/",
    "go_test": "go/",
    "jest": "jest/",
    "node_spec": "node/",
    "node_tap": "node/",
    "rustc": "rustc/",
    "tsc": "tsc/",
    "vitest": "vitest/",
}


@pytest.mark.parametrize("name", fixture_names())
def test_no_reader_claims_another_tools_output(name, tmp_path):
    output = load_output(name, tmp_path)
    readers = {read.__module__.rpartition(".")[2]: read for read in dispatch.READERS}
    strangers = [reader for reader, tool in OWNERS.items() if not name.startswith(tool)]
    assert [reader for reader in strangers if readers[reader](output)] == []
