import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import hotjit
import pytest
from support.processes import compilers, run_python

SLOW = """
constexpr long spin() { long n = 0; for (long i = 0; i < 4'000'000'000; ++i) n ^= i; return n; }
constexpr long value = spin();"""
SLOW_FLAGS = "-fconstexpr-steps=4000000000"


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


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
        build = pool.submit(hotjit.load_inline, SLOW, extra_cflags=SLOW_FLAGS)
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


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_busy_compiler_ends_with_its_caller(stop):
    # A shell's background jobs start with SIGINT ignored.
    code = (
        "import hotjit, signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
        f"hotjit.load_inline({SLOW!r}, extra_cflags={SLOW_FLAGS!r})"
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
