"""The rules that docs/architecture.md gives for the source tree."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
COMPILER = "src/jit/compiler/"


def sources(folder):
    found = {
        str(path.relative_to(ROOT)): path.read_text()
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".h", ".cc")
    }
    assert found
    return found


def includes(folder):
    return {
        (path, header)
        for path, text in sources(folder).items()
        for header in re.findall(r'^#include ["<](.*)[">]', text, re.MULTILINE)
    }


@pytest.mark.parametrize(
    ("folder", "may_use"),
    [
        ("src/support/", []),
        ("cache/", ["src/support/"]),
        ("src/runtime/", ["src/support/"]),
        ("src/jit/request/", ["src/support/", "cache/", "src/runtime/"]),
        (
            COMPILER,
            [
                *("src/support/", "cache/", "src/jit/request/"),
                *("src/jit/client/protocol.h", "src/jit/client/serialization.h"),
                *("src/jit/client/protocol_fields.h", "src/runtime/interface.h"),
            ],
        ),
    ],
)
def test_a_folder_uses_only_those_below_it(folder, may_use):
    ours = {pair for pair in includes(folder) if (ROOT / pair[1]).exists()}
    assert {pair for pair in ours if not pair[1].startswith((folder, *may_use))} == set()


def test_only_the_compiler_sees_llvm():
    users = {
        path
        for folder in ("cache", "src", "python/src")
        for path, header in includes(folder)
        if header.startswith(("llvm/", "clang/", "lld/", COMPILER))
    }
    assert {path for path in users if not path.startswith(COMPILER)} == set()


@pytest.mark.parametrize(
    ("folder", "chooser"),
    [(f"backends/{name}/", "backends/backend.cc") for name in ("cuda", "hip")]
    + [(f"libraries/{name}/", "libraries/library.cc") for name in ("torch", "tvm_ffi", "cutlass")],
)
def test_one_file_includes_a_vendor_or_a_library(folder, chooser):
    folder = COMPILER + folder
    users = {path for path, header in includes(COMPILER) if header.startswith(folder)}
    assert {path for path in users if not path.startswith(folder)} == {COMPILER + chooser}


@pytest.mark.parametrize(
    ("names", "home"),
    [
        (r"(?i:torch|pybind|cutlass|tvm.?ffi(?!EnvGetCurrentStream))|c10|ATen", "libraries/"),
        (r"Backend::k(Cuda|Hip)\b|(?i:nvrtc|hiprtc|cudart|amdhip)", ("backends/", "libraries/")),
    ],
)
def test_the_compilers_shared_code_names_no_library_and_no_vendor(names, home):
    naming = {
        path.removeprefix(COMPILER)
        for path, text in sources(COMPILER).items()
        if re.search(names, re.sub("//.*", "", text))
    }
    assert naming
    assert {path for path in naming if not path.startswith(home)} == set()


def test_the_architecture_page_names_only_files_and_code_that_exist():
    page = re.sub(r"```.*?```", "", (ROOT / "docs/architecture.md").read_text(), flags=re.DOTALL)
    spans = set(re.findall(r"`([^` ]+)`", page))
    paths = {span for span in spans if "/" in span}
    identifiers = " ".join(span for span in spans - paths if "." not in span)
    names = set(re.findall(r"\b\w*[A-Z][a-z]\w*", identifiers))
    code = "".join(
        text
        for folder in ("cache", "include", "python/src", "src")
        for text in sources(folder).values()
    )
    assert paths
    assert names
    assert {
        p for p in paths if not any((ROOT / top / p).exists() for top in ("", COMPILER))
    } == set()
    assert names - set(re.findall(r"\w+", code)) == set()
