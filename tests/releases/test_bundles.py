"""A bundle that a release wrote serves the same requests in every later one."""

import lzma
from pathlib import Path

import hotjit
import pytest
from stored_requests import REQUESTS, serve, source
from support.cache import command
from support.processes import run_python

BUNDLES = sorted(Path(__file__).parent.glob("*.bundle.xz"))


@pytest.fixture(params=BUNDLES, ids=lambda path: path.name.partition(".")[0])
def imported(request, empty_cache, tmp_path, monkeypatch):
    (tmp_path / "bundle").write_bytes(lzma.decompress(request.param.read_bytes()))
    command("import", tmp_path / "bundle")
    monkeypatch.setenv("HOTJIT_NO_COMPILE", "1")


def test_every_request_hits_and_runs(imported):
    code = """import stored_requests as stored
print(sum(stored.serve(name) for name in stored.REQUESTS))"""
    assert run_python(code, PYTHONPATH=Path(__file__).parent) == str(len(REQUESTS))


@pytest.mark.parametrize(("name", "warns"), [("cuda", False), ("arch", True), ("hip", True)])
def test_an_entry_whose_flags_are_now_read_otherwise_says_so(imported, capfd, name, warns):
    assert serve(name)
    assert ("built by an earlier hotjit" in capfd.readouterr().err) == warns


def test_a_request_that_no_release_built_misses_or_is_refused(imported):
    with pytest.raises(hotjit.CompileError, match="missed: not in the cache"):
        hotjit.load_inline(source(99))
    with pytest.raises(hotjit.CompileError, match="cannot use the flag '-fabi-version=2'"):
        hotjit.load_inline(source(99), extra_cflags="-fabi-version=2")


def test_a_new_entry_is_not_taken_for_one_that_ignored_a_variable(monkeypatch, unseen):
    request = {"cuda_sources": unseen, "arch": "sm_90"}
    hotjit.build_inline(**request)
    monkeypatch.setenv("HOTJIT_NO_COMPILE", "1")
    monkeypatch.setenv("NVCC_APPEND_FLAGS", "-DV=1")
    with pytest.raises(hotjit.CompileError, match="missed: not in the cache"):
        hotjit.build_inline(**request)
