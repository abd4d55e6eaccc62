"""The installed package, as a user's type checker sees it."""

import ast
import re
import sys
from pathlib import Path

from hotjit import _core
from support import processes

PROGRAM = """\
import hotjit

module = hotjit.load_inline(["int f();"], functions={"f": "doc"})
reveal_type(module.info.cache_hit)
reveal_type(module.info.device_code("sm_90"))
reveal_type(hotjit.build_inline("").kernels[0].registers)
reveal_type(hotjit.CompileError("").diagnostics[0].file)
with hotjit.use_stream(0):
    module.kernel[1, 1](module.f())
hotjit.load_inline(3)
hotjit.load_inlined("")
"""


def test_mypy_knows_the_results_and_finds_wrong_calls(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "user.py").write_text(PROGRAM)
    output, _ = processes.run([sys.executable, "-m", "mypy", "--strict", "user.py"], status=1)
    revealed = re.findall(r'Revealed type is "(?:builtins\.)?(.*)"', output)
    assert revealed == ["bool", "bytes", "int", "str"]
    assert re.findall(r":(\d+): error: .*\[(.*)\]", output) == [
        ("10", "arg-type"),
        ("11", "attr-defined"),
    ]


def test_the_extensions_stub_has_the_members_that_its_classes_have():
    def public(names):
        return {name for name in names if not name.startswith("_")}

    stub = ast.parse(Path(_core.__file__).with_name("_core.pyi").read_text())
    declared = {node.name: node for node in stub.body if hasattr(node, "name")}
    assert {"BuildInfo", "compile"} <= set(declared) <= set(vars(_core))
    for name, node in declared.items():
        if isinstance(node, ast.ClassDef):
            members = [member.name for member in node.body if hasattr(member, "name")]
            assert public(members) == public(vars(getattr(_core, name))), name
