"""A bundle that a release wrote serves the same requests in every later one."""

import lzma
from pathlib import Path

import pytest
from stored_requests import REQUESTS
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
