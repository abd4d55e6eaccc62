import contextlib
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import hotjit
import pytest
from support.cache import returning
from support.processes import (
    ENDLESS,
    ENDLESS_FLAGS,
    compilers,
    python,
    run,
    run_on_terminal,
    run_python,
    started,
    wait_for,
)


def test_each_request_gets_its_own_result_in_order(unseen):
    requests = [
        {"cpp_sources": returning(0) + unseen},
        {"cpp_sources": "int f() { return oops; }"},
        {"cpp_sources": "#pragma clang __debug crash"},
        {"cpp_sources": "int\0"},
        {"cuda_sources": "__global__ void k() {}" + unseen, "arch": "sm_90"},
        *({"cpp_sources": returning(n) + unseen} for n in range(5, 12)),
    ]
    results = hotjit.build_many(iter(requests))
    assert [type(result) for result in results[1:4]] == [hotjit.CompileError] * 3
    assert results[1].diagnostics[0][:3] == ("cpp_sources[0]", 1, 18)
    assert "crashed" in str(results[2])
    assert "NUL byte" in str(results[3])
    assert [kernel.name for kernel in results[4].kernels] == ["k"]
    for n in (0, *range(5, 12)):
        module = hotjit.load_inline(**requests[n])
        assert (module.f(), module.info.path) == (n, results[n].path)
        assert (results[n].cache_hit, module.info.cache_hit) == (False, True)


def test_equal_requests_are_built_once(tmp_path, unseen):
    def misses():
        return hotjit._core.Cache().stats()["misses"]

    good = [
        {
            "cpp_sources": returning(1) + unseen,
            "name": f"m{n}",
            "build_directory": tmp_path / str(n),
        }
        for n in range(20)
    ]
    before = misses()
    results = hotjit.build_many(good + [{"cpp_sources": "oops" + unseen}] * 20)
    assert misses() - before == 2
    assert sum(not info.cache_hit for info in results[:20]) == 1
    assert len({info.path for info in results[:20]}) == 1
    assert len(list(tmp_path.glob("*/module.so"))) == 20
    assert all("oops" in str(error) for error in results[20:])


@pytest.mark.parametrize(
    ("requests", "message"),
    [
        ({"cpp_sources": "int x;"}, "must be a list of dicts, got dict"),
        ([{}, "int x;"], "request 1: expected a dict of build_inline's arguments, got str"),
        ([{"sources": "int x;"}], "request 0: .*unexpected keyword argument 'sources'"),
        ([{"cpp_sources": 1}], "request 0: cpp_sources takes strings, got int"),
    ],
)
def test_a_malformed_request_raises(requests, message):
    with pytest.raises(TypeError, match=message):
        hotjit.build_many(requests)


def test_no_requests_give_no_results():
    assert hotjit.build_many([]) == []


@pytest.mark.parametrize("value", ["0", "-1", "two", "2x"])
def test_a_bad_number_of_jobs_is_named(value, monkeypatch):
    monkeypatch.setenv("HOTJIT_JOBS", value)
    with pytest.raises(ValueError, match=f"HOTJIT_JOBS is '{value}'"):
        hotjit.build_many([{"cpp_sources": "int x;"}])


@pytest.mark.parametrize(("jobs", "expected"), [(None, "1"), (3, "3")])
def test_the_pool_follows_the_usable_cores_unless_it_is_told_its_size(jobs, expected, unseen):
    code = """
        import hotjit, os, sys
        from support.processes import compilers
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        hotjit.build_many([{"cpp_sources": f"int v{n};" + sys.argv[1]} for n in range(8)])
        print(len(compilers()))"""
    assert run_python(code, unseen, HOTJIT_JOBS=jobs) == expected


def test_one_threads_build_does_not_hold_up_anothers(monkeypatch, unseen):
    monkeypatch.setenv("HOTJIT_JOBS", "2")
    with ThreadPoolExecutor(1) as pool:
        endless = pool.submit(hotjit.load_inline, ENDLESS, extra_cflags=ENDLESS_FLAGS)
        wait_for(lambda: os.listdir(os.environ["HOTJIT_CACHE_DIR"] + "/v1/tmp") and compilers())
        assert hotjit.load_inline(returning(4) + unseen).f() == 4
        assert not endless.done()
        while not endless.done():
            for pid in compilers():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        assert isinstance(endless.exception(), hotjit.CompileError)


def test_ctrl_c_stops_a_batch_and_its_compilers(unseen):
    code = """
        import hotjit, sys
        from support.processes import compilers
        try:
            flags = {"extra_cflags": sys.argv[2]}
            hotjit.build_many({"cpp_sources": f"{sys.argv[1]}//{n}"} | flags for n in range(50))
        except KeyboardInterrupt:
            print(compilers(), hotjit.load_inline(sys.argv[3]).f())"""
    with started(python(code, ENDLESS, ENDLESS_FLAGS, returning(2) + unseen)) as process:
        wait_for(lambda: compilers(process.pid))
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[0] == "[] 2\n"


def test_a_bar_is_drawn_only_on_a_terminal(unseen):
    code = """
        import hotjit, sys
        requests = [{"cpp_sources": sys.argv[1]}, {"cpp_sources": "oops"}]
        hotjit.build_many(requests, progress=False)
        print("next", file=sys.stderr)
        hotjit.build_many(requests)"""
    command = python(code, returning(1) + unseen)
    assert run(command)[1] == "next\n"
    shown = run_on_terminal(command)
    assert shown.startswith("next")
    assert "[" + "#" * 24 + "] 2/2, 1 failed" in shown


def test_a_twin_does_not_share_an_error_that_is_not_the_builds(unseen):
    good = {"cpp_sources": returning(1) + unseen}
    error, info = hotjit.build_many([good | {"build_directory": "/dev/null/x"}, good])
    assert "/dev/null/x" in str(error)
    assert info.path == hotjit.build_inline(**good).path
