import ast
from pathlib import Path

import pytest

from oncosift.storage.stores import schema

ROOT = Path(__file__).parents[1]
FORBIDDEN = {
    "ops": ("oncosift.storage", "oncosift.deploy", "oncosift.pipelines", "dask", "distributed", "zarr", "pathlib"),
    "storage": ("oncosift.ops", "oncosift.deploy", "oncosift.pipelines"),
    "deploy": ("oncosift.ops", "oncosift.storage", "oncosift.pipelines"),
}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module


@pytest.mark.parametrize("layer", FORBIDDEN)
def test_imports_flow_one_way(layer):
    found = [(path.name, name) for path in (ROOT / layer).rglob("*.py") for name in imports(path)]
    assert found
    assert [pair for pair in found if pair[1].startswith(FORBIDDEN[layer])] == []


def test_the_docs_hold_the_schema():
    assert schema.markdown() in (ROOT / "docs/stores.md").read_text(), "paste schema.markdown() into docs/stores.md"
