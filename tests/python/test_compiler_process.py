import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import hotjit
import pytest
from support.processes import ENDLESS, ENDLESS_FLAGS, compilers, run_python, wait_for


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


def build_something(unseen):
    return hotjit.load_inline("int f() { return 1; }" + unseen).f()


def test_one_compiler_stays_warm_between_builds():
    code = """
        import hotjit, uuid
        from support.processes import compilers
        seen = set()
        for source in ("int a;", "oops", "int f(); int g() { return f(); }", "int b;"):
            try:
                hotjit.build_inline(f"{source} // {uuid.uuid4()}")
            except hotjit.CompileError:
                pass
            seen.update(compilers())
        print(len(seen))"""
    assert run_python(code) == "1"


def test_a_crash_is_an_error_and_the_next_build_works(unseen):
    with pytest.raises(hotjit.CompileError, match=r"the compiler process crashed \(signal"):
        hotjit.load_inline("#pragma clang __debug crash")
    assert build_something(unseen) == 1


def test_a_compiler_killed_during_a_build_is_an_error_and_the_next_build_works(empty_cache, unseen):
    with ThreadPoolExecutor(1) as pool:
        build = pool.submit(hotjit.load_inline, ENDLESS, extra_cflags=ENDLESS_FLAGS)
        # A published prelude shows that the compiler has taken the job.
        wait_for(lambda: list(empty_cache.glob("v1/entries/*/*/*.pch")))
        for pid in compilers():
            os.kill(pid, signal.SIGKILL)
        with pytest.raises(hotjit.CompileError, match="was killed"):
            build.result()
    assert build_something(unseen) == 1


def test_a_compiler_killed_while_idle_goes_unnoticed(unseen):
    build_something(unseen)
    for pid in compilers():
        os.kill(pid, signal.SIGKILL)
    assert build_something(unseen + " ") == 1


def test_a_compiler_stopped_while_idle_is_replaced(unseen):
    build_something(unseen)
    for pid in compilers():
        os.kill(pid, signal.SIGSTOP)
        wait_for(lambda pid=pid: Path(f"/proc/{pid}/stat").read_text().split()[2] == "T")
    assert build_something(unseen + " ") == 1


def test_ctrl_c_leaves_no_compiler_no_lock_and_no_temporary_file(empty_cache):
    code = """
        import glob, hotjit, os, signal, sys, threading
        from support.processes import ENDLESS, ENDLESS_FLAGS, compilers, wait_for
        signal.signal(signal.SIGINT, signal.default_int_handler)
        def interrupt():
            wait_for(lambda: glob.glob(sys.argv[1] + "/v1/entries/*/*/*.pch"))
            wait_for(lambda: len(os.listdir(sys.argv[1] + "/v1/tmp")) == 1)
            wait_for(lambda: len(os.listdir(sys.argv[1] + "/v1/locks")) == 1)
            os.kill(os.getpid(), signal.SIGINT)
        threading.Thread(target=interrupt).start()
        try:
            hotjit.load_inline(ENDLESS, extra_cflags=ENDLESS_FLAGS)
        except KeyboardInterrupt:
            print(compilers(), *(os.listdir(f"{sys.argv[1]}/v1/{d}") for d in ("tmp", "locks")))"""
    assert run_python(code, empty_cache) == "[] [] []"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_busy_compiler_ends_with_its_caller(stop):
    # A shell's background jobs start with SIGINT ignored.
    code = (
        "import hotjit, signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
        f"hotjit.load_inline({ENDLESS!r}, extra_cflags={ENDLESS_FLAGS!r})"
    )
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE) as caller:
        try:
            (compiler,) = wait_for(lambda: compilers(caller.pid))
            caller.send_signal(stop)
            errors = caller.communicate(timeout=60)[1]
        finally:
            caller.kill()
    assert (b"KeyboardInterrupt" in errors) == (stop == signal.SIGINT)
    wait_for(lambda: not is_running(compiler))


def test_a_forked_child_uses_a_compiler_of_its_own():
    code = """
        import hotjit, os, sys, uuid
        from support.processes import compilers
        def build(n):
            return hotjit.load_inline(f"int f() {{ return {n}; }} // {uuid.uuid4()}").f()
        build(1)
        before = compilers()
        if os.fork() == 0:
            sys.exit(build(2) + 10 * len(compilers()))
        print(os.waitstatus_to_exitcode(os.wait()[1]), build(3), compilers() == before)"""
    assert run_python(code) == "12 3 True"


def test_importing_hotjit_imports_no_tensor_library_and_no_llvm():
    code = """
        import sys, hotjit
        hotjit.load_inline("int f() { return 1; }").f()
        print(sorted({"numpy", "torch", "tvm_ffi"} & set(sys.modules)),
              "LLVM" in open("/proc/self/maps").read())"""
    assert run_python(code) == "[] False"


def test_the_time_limit_stops_a_build(monkeypatch, unseen):
    with monkeypatch.context() as patch:
        patch.setenv("HOTJIT_MAX_BUILD_SECONDS", "0.5")
        with pytest.raises(hotjit.CompileError, match=r"after 0.5 s.*HOTJIT_MAX_BUILD_SECONDS"):
            hotjit.load_inline(ENDLESS, extra_cflags=ENDLESS_FLAGS)
    assert build_something(unseen) == 1


def test_the_memory_limit_stops_a_runaway_template(monkeypatch, unseen):
    source = """
        template <int N, class T> struct Left;
        template <int N, class T> struct Tree : Tree<N - 1, T*>, Tree<N - 1, Left<N, T>> {};
        template <class T> struct Tree<0, T> {};
        Tree<60, int> tree;"""
    monkeypatch.setenv("HOTJIT_MAX_BUILD_MEMORY", "300M")
    with pytest.raises(hotjit.CompileError, match=r"300.0 MiB.*HOTJIT_MAX_BUILD_MEMORY"):
        hotjit.load_inline(source)
    assert build_something(unseen) == 1


def test_the_source_limit_counts_strings_and_files(monkeypatch, tmp_path):
    with (tmp_path / "huge.cc").open("w") as file:
        file.truncate(1 << 40)
    with pytest.raises(hotjit.CompileError, match=r"1.0 TiB.*256.0 MiB.*HOTJIT_MAX_SOURCE_SIZE"):
        hotjit.load(tmp_path / "huge.cc")
    monkeypatch.setenv("HOTJIT_MAX_SOURCE_SIZE", "1K")
    assert hotjit.load_inline("int f() { return 1; }".ljust(1024)).f() == 1
    with pytest.raises(hotjit.CompileError, match="HOTJIT_MAX_SOURCE_SIZE"):
        hotjit.load_inline(["int a;".ljust(1000), "int b;".ljust(25)])


@pytest.mark.parametrize("argument", ["cpp_sources", "cuda_sources"])
def test_an_include_cycle_and_endless_recursion_are_errors(tmp_path, argument):
    (tmp_path / "a.h").write_text('#include "a.h"\n#include "a.h"\n')
    for source, message in (
        ('#include "a.h"', "nested too deeply"),
        ("template <int N> struct S : S<N + 1> {}; S<0> s;", "maximum depth"),
    ):
        with pytest.raises(hotjit.CompileError, match=message):
            hotjit.build_inline(**{argument: source}, extra_include_paths=tmp_path, arch="sm_90")


@pytest.mark.parametrize(
    "variable",
    [
        "HOTJIT_CACHE_SIZE",
        "HOTJIT_MAX_SOURCE_SIZE",
        "HOTJIT_MAX_BUILD_SECONDS",
        "HOTJIT_MAX_BUILD_MEMORY",
    ],
)
def test_a_limit_that_is_no_number_is_refused_by_name(monkeypatch, unseen, variable):
    monkeypatch.setenv(variable, "plenty")
    with pytest.raises(ValueError, match=f"{variable} is 'plenty'"):
        build_something(unseen)


def test_a_large_program_keeps_its_compiler_warm(unseen):
    code = """
        import hotjit, sys
        from support.processes import compilers
        large = b"x" * (1100 << 20)
        for number in range(2):
            hotjit.build_inline(f"int f() {{ return {number}; }}" + sys.argv[1])
            print(*compilers())"""
    first, second = run_python(code, unseen).split()
    assert first == second
