"""A module file that a release wrote loads, and serves the same sources, in every later one."""

import lzma
from pathlib import Path

import hotjit
import pytest
from stored_module import load

FILES = sorted(Path(__file__).parent.glob("*.hotjit.xz"))
assert FILES


@pytest.fixture(params=FILES, ids=lambda path: path.name.partition(".")[0])
def file(request, tmp_path):
    (tmp_path / "file").write_bytes(lzma.decompress(request.param.read_bytes()))
    return tmp_path / "file"


def test_it_loads_alone_and_as_prebuilt(file, monkeypatch):
    monkeypatch.setenv("HOTJIT_NO_COMPILE", "1")
    for module in (hotjit.load_module(file), load(file.parent, arch="sm_90", prebuilt=file)):
        assert (module.f(), module.times(5, TIMES=2)) == (7, 10)
        assert hotjit._module.core_of(module).find_choice("a question") == "1"


def test_a_new_instantiation_knows_the_variables_of_its_old_ones(file):
    module = load(file.parent, arch="sm_90", prebuilt=file)
    module.add(1)
    assert module.times(1.5) == 3
    with pytest.raises(hotjit.CompileError, match="second copy of the variable 'total'"):
        module.add(1.0)
