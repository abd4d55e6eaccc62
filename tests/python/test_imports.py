"""No module of the package needs itself, however late the import, and no header includes itself."""

import ast
import graphlib
import re
from pathlib import Path

import hotjit
import pytest
from support.docs import ROOT

PACKAGE = Path(hotjit.__file__).parent


def name_of(path):
    parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


def imports_in(text, modules):
    """Those in functions and those for type checkers too. `from a import b` may name a module."""
    found = set()
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "the package's imports are absolute"
            for name in (f"{node.module}.{alias.name}" for alias in node.names):
                found.add(name if name in modules else node.module)
    return found & set(modules)


def circle_in(graph):
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return None


@pytest.fixture
def imports():
    paths = {name_of(path): path for path in PACKAGE.rglob("*.py*") if path.suffix != ".pyc"}
    graph = {name: imports_in(path.read_text(), paths) for name, path in paths.items()}
    for source in (ROOT / "python/src").rglob("*.*"):
        graph["hotjit._core"] |= set(re.findall(r'"(hotjit[\w.]*)"', source.read_text())) & set(
            paths
        ) - {"hotjit"}
    return graph


def test_the_graph_has_imports_in_functions_and_those_of_the_extension(imports):
    assert "hotjit._magic" in imports["hotjit"]
    assert "hotjit._libraries" in imports["hotjit._core"]
    assert circle_in(imports | {"hotjit._libraries": {"hotjit._core"}})


def test_the_packages_imports_have_no_circle(imports):
    assert circle_in(imports) is None


def test_the_headers_includes_have_no_circle():
    graph = {}
    for folder in ("cache", "include", "python/src", "src"):
        for path in (ROOT / folder).rglob("*.h"):
            name = str(path.relative_to(ROOT)).removeprefix("include/")
            graph[name] = re.findall(r'^#include ["<](.*)[">]', path.read_text(), re.MULTILINE)
    assert "hotjit/abi.h" in graph["hotjit/call.h"]
    assert circle_in(graph) is None
