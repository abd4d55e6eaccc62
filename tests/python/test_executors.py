"""build_many on workers that have neither the caller's cache nor its files."""

import contextlib
import os
import shutil
import sys
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor

import hotjit
import pytest
from support import toolkit
from support.cache import copy_of_hotjit, entries, returning
from support.machines import NewProcessExecutor, cache_with_preludes, forget, hiding
from support.processes import started, wait_for


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


@pytest.fixture
def worker(tmp_path, project):
    hotjit.build_inline("int warm;")
    cache = cache_with_preludes(tmp_path / "worker")
    return NewProcessExecutor(hiding(project), HOTJIT_CACHE_DIR=cache)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text + "\n")


def build(request, executor):
    (result,) = hotjit.build_many([request], executor=executor)
    return result


def load_from_cache(request):
    module = hotjit.load_inline(**request)
    assert module.info.cache_hit
    return module


def test_a_dask_cluster_builds_a_batch_and_loses_a_worker(tmp_path, project, monkeypatch, unseen):
    from distributed import Client, LocalCluster

    monkeypatch.setenv("HOTJIT_ARCH", "sm_80")
    write(project, {"scale.cuh": "__host__ __device__ inline int scale(int x) { return x * N; }"})
    source = """
        #include "scale.cuh"
        __global__ void k(int* x) { *x = scale(*x); }
        int f() { return scale(2); }"""
    requests = [
        {
            "cuda_sources": source + unseen,
            "extra_cuda_cflags": f"-DN={n}",
            "extra_include_paths": project,
        }
        for n in (*range(16), "oops")
    ]
    hotjit.build_inline(cuda_sources="__global__ void warm() {}")
    caches = [cache_with_preludes(tmp_path / name) for name in ("first", "second")]
    monkeypatch.setenv("HOTJIT_CACHE_DIR", str(tmp_path / "caller"))

    with contextlib.ExitStack() as stack:
        address = "127.0.0.1:0"
        cluster = LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=address)
        client = stack.enter_context(Client(stack.enter_context(cluster)))
        command = [
            *(*hiding(project), sys.executable, "-m", "distributed.cli.dask_worker"),
            *(cluster.scheduler_address, "--host=127.0.0.1", "--nthreads=1", "--no-nanny"),
            *("--no-dashboard", f"--dashboard-address={address}", f"--local-directory={tmp_path}"),
        ]
        workers = [
            stack.enter_context(started(command, HOTJIT_CACHE_DIR=cache, HOTJIT_ARCH=None))
            for cache in caches
        ]
        client.wait_for_workers(2, timeout=60)

        def kill_during_a_build():
            wait_for(lambda: entries(caches[0]) and os.listdir(caches[0] / "v1/locks"))
            workers[0].kill()
            return len(entries(tmp_path / "caller"))

        landed_before = stack.enter_context(ThreadPoolExecutor(1)).submit(kill_during_a_build)
        *infos, error = hotjit.build_many(requests, executor=client.get_executor())
        assert landed_before.result() < len(infos)

    assert error.diagnostics[0].file == str(project / "scale.cuh")
    assert not entries(tmp_path / "caller", ".pch"), "the caller must have compiled nothing"
    for n, info in enumerate(infos):
        module = load_from_cache(requests[n])
        assert (module.f(), module.info.path, info.cache_hit) == (2 * n, info.path, False)
        assert info.device_code("sm_80").startswith(b"\x7fELF")


def test_the_users_files_travel_however_they_are_reached(project, worker, capfd):
    write(
        project,
        {
            "real/a.h": '#pragma once\n#include "../up.h"\n#include_next <a.h>\nstruct A {};\n'
            "inline const char* where() { return __FILE__; }",
            "up.h": "#define UP 1",
            "later/a.h": "#define NEXT 10",
            "later/sys/mine.h": "",
            "later/chosen.h": "#define CHOSEN 100",
            "later/optional.h": "",
            "later/data.bin": "A",
            "forced.h": "#define FORCED 1000",
            "linked.c": "int linked(void) { return 10000; }",
        },
    )
    (project / "deep").mkdir()
    (project / "deep/link").symlink_to("../real")
    toolkit.run("gcc", "-c", "-fPIC", project / "linked.c", "-o", project / "linked.o")
    source = r"""
        #include <a.h>
        #include "../real/a.h"
        #include HEADER
        #include <random>
        #if !__has_include(<optional.h>)
        #error
        #endif
        asm(".pushsection .rodata\ndata: .incbin \"data.bin\"\n.popsection");
        extern "C" const char data[];
        extern "C" int linked();
        int f() { return UP + NEXT + CHOSEN + FORCED + linked() + data[0] - 'A'; }
        const char* file() { return where(); }"""
    request = {
        "cpp_sources": source,
        "functions": ["f", "file"],
        "extra_include_paths": [project / "deep/link", project / "later", project / "none"],
        "extra_cflags": ["-DHEADER='<chosen.h>'", "-include", project / "forced.h"],
        "extra_ldflags": project / "linked.o",
    }
    info = build(request, worker)
    assert (info.cache_hit, capfd.readouterr().err) == (False, "")
    module = load_from_cache(request)
    assert (module.f(), module.file()) == (11111, str(project / "deep/link/a.h"))

    assert build(request, worker).cache_hit
    assert worker.calls == 1, "what the caller has must not be sent"
    forget(info)
    assert build(request, worker).cache_hit, "the worker must have used its own cache"
    write(project, {"up.h": "#define UP 2"})
    assert build(request, worker).miss_reason == f"'{project}/deep/link/../up.h' changed"
    assert (load_from_cache(request).f(), worker.calls, capfd.readouterr().err) == (11112, 3, "")


@pytest.mark.parametrize("workers_text", [None, "#define VALUE 2"])
def test_a_file_that_cannot_travel_is_built_here(workers_text, project, worker, capfd):
    write(project, {"value.h": "#define VALUE 1"})
    if workers_text:
        worker.prefix = hiding(project, f"echo '{workers_text}' > {project}/value.h")
    request = {"cpp_sources": f'#include "{project}/value.h"\n' + returning("VALUE")}
    info = build(request, worker)
    assert not info.cache_hit
    assert f"the module {info.key[:8]} was built here" in capfd.readouterr().err
    assert load_from_cache(request).f() == 1


@pytest.mark.parametrize("flag", ["-Wp,-Iinc", "--include-directory=inc"])
def test_a_flag_that_may_hold_a_path_keeps_its_request_here(flag, project, worker, monkeypatch):
    write(project, {"inc/c.h": ""})
    monkeypatch.chdir(project)
    source = "#if __has_include(<c.h>)\n" + returning(1) + "\n#else\n" + returning(0) + "\n#endif"
    request = {"cpp_sources": source, "extra_cflags": flag}
    build(request, worker)
    assert (load_from_cache(request).f(), worker.calls) == (1, 0)


def test_a_file_that_a_macro_names_for_the_assembler_is_found(project, worker):
    write(project, {"data.bin": "A"})
    source = r"""#define EMBED(file) asm(".section .rodata\ndata: .incbin \"" file "\"\n.text");
        EMBED("data" ".bin")
        extern "C" __attribute__((visibility("hidden"))) const char data[];
        int f() { return data[0]; }"""
    request = {"cpp_sources": source, "extra_include_paths": project}
    build(request, worker)
    assert load_from_cache(request).f() == ord("A")


def test_a_failure_names_the_callers_files(tmp_path, project, worker):
    write(project, {"bad.h": "\nint x = oops;"})
    request = {"cpp_sources": '#include "bad.h"', "extra_include_paths": project}
    error = build(request | {"build_directory": tmp_path / "build"}, worker)
    with pytest.raises(hotjit.CompileError) as local:
        hotjit.build_inline(**request)
    assert (str(error), error.diagnostics) == (str(local.value), local.value.diagnostics)
    assert error.log == local.value.log
    assert (tmp_path / "build/cpp_sources.cc").exists()


def test_a_worker_with_another_toolchain_is_reported(tmp_path, worker, unseen):
    def refusal(**request):
        error = build({"cpp_sources": returning(1) + unseen} | request, worker)
        assert str(error).startswith(f"the worker on {os.uname().nodename} (process ")
        return str(error).partition(") ")[2]

    before = hotjit._core.Cache().stats()["modules"]
    worker.environment["HOTJIT_NO_COMPILE"] = "1"
    assert refusal() == "cannot build: HOTJIT_NO_COMPILE is set"
    del worker.environment["HOTJIT_NO_COMPILE"]
    worker.environment["HOTJIT_CUDA_HOME"] = str(tmp_path)
    assert refusal(cuda_sources="int x;", arch="sm_90").startswith("cannot build: HOTJIT_CUDA_HOME")

    package = copy_of_hotjit(tmp_path)
    worker.environment["PYTHONPATH"] = str(tmp_path)
    with (package / "include/hotjit/check.h").open("a") as header:
        header.write("\n")
    assert refusal().startswith("has another toolchain; seen from here, '")

    shutil.copy(shutil.which("false"), package / "libexec/hotjit/hotjit-compiler")
    assert refusal() == "has another toolchain: its hotjit compiler is not the caller's"
    assert hotjit._core.Cache().stats()["modules"] == before


@pytest.mark.parametrize("kind", [ThreadPoolExecutor, ProcessPoolExecutor])
def test_the_standard_executors_work(kind, unseen):
    requests = [{"cpp_sources": returning(n % 3) + unseen} for n in range(6)]
    with kind(2) as executor:
        results = hotjit.build_many(requests, executor=executor)
    assert sum(not info.cache_hit for info in results) == 3
    assert [load_from_cache(request).f() for request in requests] == [0, 1, 2] * 2


class Faulty(Executor):
    def __init__(self, settle):
        self.settle = settle

    def submit(self, function, /, *arguments):
        future = Future()
        self.settle(future)
        return future


@pytest.mark.parametrize(
    ("settle", "message"),
    [
        (lambda future: future.set_exception(OSError("lost")), "executor failed: OSError: lost"),
        (lambda future: future.cancel(), "executor failed: CancelledError"),
        (lambda future: 1 / 0, "executor failed: ZeroDivisionError"),
        (lambda future: future.set_result(None), "executor failed: TypeError"),
        (lambda future: future.set_result(b"noise"), "answer was damaged"),
    ],
)
def test_an_executors_failure_is_the_requests_result(settle, message, unseen):
    error = build({"cpp_sources": unseen}, Faulty(settle))
    assert isinstance(error, hotjit.CompileError)
    assert message in str(error)


def test_an_interrupt_cancels_what_the_executor_holds(unseen):
    futures = []

    def hold(future):
        if len(futures) == 3:
            raise KeyboardInterrupt
        futures.append(future)

    requests = [{"cpp_sources": returning(n) + unseen} for n in range(9)]
    with pytest.raises(KeyboardInterrupt):
        hotjit.build_many(requests, executor=Faulty(hold))
    assert [future.cancelled() for future in futures] == [True] * 3


def test_no_compile_sends_nothing(worker, monkeypatch, unseen):
    monkeypatch.setenv("HOTJIT_NO_COMPILE", "1")
    assert "HOTJIT_NO_COMPILE is set" in str(build({"cpp_sources": unseen}, worker))
    assert worker.calls == 0


def test_a_workers_result_is_uploaded(tmp_path, worker, monkeypatch, unseen):
    monkeypatch.setenv("HOTJIT_REMOTE", str(tmp_path / "remote"))
    request = {"cpp_sources": returning(8) + unseen}
    forget(build(request, worker))
    assert load_from_cache(request).f() == 8


def test_an_executor_must_be_one():
    with pytest.raises(
        TypeError, match=r"executor must be a concurrent\.futures\.Executor, got int"
    ):
        hotjit.build_many([], executor=4)
