"""Which preludes the very first torch builds make, and how."""

import signal

import hotjit
import pytest
from hotjit.torch import load_inline
from support.cache import query
from support.machines import share_preludes
from support.processes import compilers, python, started, wait_for

BUILD_UNTIL_INTERRUPTED = """
    import hotjit.torch
    try:
        hotjit.torch.load_inline("first", "void f();", "void f() {}", functions="f")
    except KeyboardInterrupt:
        print("interrupted", flush=True)
        input()"""


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_second_process_helps_if_there_is_room_and_ends_with_the_build(empty_cache, jobs):
    with started(python(BUILD_UNTIL_INTERRUPTED), HOTJIT_JOBS=jobs) as process:
        assert any("precompiling torch's headers" in line for line in process.stderr)
        wait_for(lambda: len(compilers(process.pid)) == jobs)
        process.send_signal(signal.SIGINT)
        assert process.stdout.readline() == "interrupted\n"
        assert compilers(process.pid) == []


def test_a_typo_precompiles_no_more_of_torch(shared_cache, empty_cache):
    typos = [("misspelt();", ""), ("f()", ""), ("", "*x = misspelt;"), ("", "*x = BLOCK_SIZE;")]
    for host, device in typos:
        source = f"void f() {{ {host} }} __global__ void k(float* x) {{ {device} }}"
        with pytest.raises(hotjit.CompileError, match=r"undeclared|undefined|expected ';'"):
            load_inline("typo", "", source)
    names = {entry["name"] for entry in query("ls")}
    assert "cuda+torch" in names
    assert [name for name in names if "torch_" in name or "(device)" in name] == []
    share_preludes(empty_cache, shared_cache)  # so that the later tests need not make them again
