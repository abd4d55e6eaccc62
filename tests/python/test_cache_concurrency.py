"""Many processes and threads at one cache, some of which stop, die or fork."""

import contextlib
import os
import signal
import time
from pathlib import Path

import hotjit
import pytest
from support import toolkit
from support.cache import LOAD, command, entries, query, returning, size_on_disk
from support.processes import compilers, python, run, run_python, started, wait_for

# The compiler reads the header, and is then busy for long enough to be caught at it.
BUSY = """
#include "value.h"
constexpr long spin() { long n = 0; for (long i = 0; i < SPINS; ++i) n ^= i; return n; }
static_assert(spin() >= 0);
int f() { return VALUE; }"""
LOAD_BUSY = f"""
    import sys, hotjit
    module = hotjit.load_inline({BUSY!r}, name="busy", extra_include_paths=sys.argv[1],
                                extra_cflags="-fconstexpr-steps=4000000000")
    print(module.f(), module.info.cache_hit)"""

CROWD = """
    import os, sys, threading, hotjit
    gate, opener = os.pipe()
    def load():
        os.read(gate, 1)
        module = hotjit.load_inline(sys.argv[1])
        os.write(1, f"{module.f()}:{module.info.cache_hit}\\n".encode())
    for _ in range(16):
        if os.fork() == 0:
            os.close(opener)
            threads = [threading.Thread(target=load) for _ in range(4)]
            for thread in threads:
                thread.start()
            for thread in threads:
                thread.join()
            sys.exit()
    os.close(opener)
    assert all(os.wait()[1] == 0 for _ in range(16))"""


def write_header(folder, value, spins=0):
    (folder / "value.h").write_text(f"#define VALUE {value}\n#define SPINS {spins}\n")


def processor_ticks(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().split()[13])


@contextlib.contextmanager
def busy_holder(folder, spins=4_000_000_000):
    """A process whose compiler has read the header, which is then changed to an easy one."""
    write_header(folder, 0)
    run_python(LOAD_BUSY, folder)
    write_header(folder, 1, spins)
    with started(python(LOAD_BUSY, folder)) as holder:
        (compiler,) = wait_for(lambda: compilers(holder.pid))
        wait_for(lambda: processor_ticks(compiler) > 25)
        write_header(folder, 2)
        yield holder


@pytest.mark.parametrize("lock_errno", [None, 0, "ENOLCK"])
def test_64_processes_and_threads_cause_one_compile(empty_cache, tmp_path, lock_errno):
    preload = None
    if lock_errno is not None:
        preload, source = tmp_path / "locks.so", Path(toolkit.__file__).with_name("broken_locks.cc")
        toolkit.run("g++", "-shared", "-fPIC", f"-DLOCK_ERRNO={lock_errno}", source, "-o", preload)
    results = run_python(CROWD, returning(7), LD_PRELOAD=preload).split()
    assert sorted(results) == ["7:False"] + ["7:True"] * 63
    assert (len(entries(empty_cache)), len(entries(empty_cache, ".pch"))) == (1, 1)
    assert list(empty_cache.glob("v1/locks/*")) == []
    stats = query("stats", LD_PRELOAD=preload)
    assert (stats["hits"], stats["misses"]) == (63, 1)
    # The index itself took them, and not a copy of it.
    assert not (empty_cache / "v1/journal").exists()


@pytest.mark.parametrize("fate", [signal.SIGSTOP, signal.SIGKILL])
def test_a_waiter_says_so_and_builds_once_the_holder_is_stopped_or_gone(tmp_path, fate):
    with busy_holder(tmp_path) as holder, started(python(LOAD_BUSY, tmp_path)) as waiter:
        notice = waiter.stderr.readline()
        assert notice.startswith(f"hotjit: waiting for process {holder.pid} on ")
        assert "building 'busy'" in notice
        holder.send_signal(fate)
        assert waiter.communicate(timeout=60) == ("2 False\n", "")


def test_ctrl_c_ends_a_wait(tmp_path):
    code = "\n    import signal; signal.signal(2, signal.default_int_handler)" + LOAD_BUSY
    with busy_holder(tmp_path), started(python(code, tmp_path)) as waiter:
        assert "waiting" in waiter.stderr.readline()
        waiter.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in waiter.communicate(timeout=60)[1]


def test_a_header_edited_during_the_build_rebuilds(tmp_path):
    with busy_holder(tmp_path, spins=700_000) as holder:
        assert holder.communicate(timeout=100)[0] == "1 False\n"
    assert run_python(LOAD_BUSY, tmp_path) == "2 False"


def test_a_holder_on_another_host_is_awaited_while_it_beats_and_no_longer(empty_cache):
    info = hotjit.build_inline(returning(3))
    os.unlink(info.path)
    lock = empty_cache / "v1/locks" / f"{info.key}.0"
    holder = "0123456789abcdef.1.1\nprocess 1 on far\n"
    lock.write_text(holder)
    with started(python(LOAD, returning(3))) as waiter:
        for beat in range(13):
            lock.write_text(f"{holder}{beat}\n")
            time.sleep(0.5)
        assert waiter.poll() is None
        output, errors = waiter.communicate(timeout=60)
    assert output.startswith("3 not in the cache")
    assert errors.count("waiting for process 1 on far") == 1
    assert list(lock.parent.iterdir()) == []


def test_a_holder_beats_while_it_builds(empty_cache, tmp_path):
    with busy_holder(tmp_path):
        (lock,) = empty_cache.glob("v1/locks/*")
        first = lock.read_text()
        assert wait_for(lambda: lock.read_text() != first)


def test_a_fork_during_another_threads_build_holds_nothing_up(empty_cache):
    code = """
        import glob, os, sys, threading, hotjit
        from support.processes import wait_for
        load = lambda n: hotjit.load_inline(f"#include <regex>\\nint f() {{ return {n}; }}")
        builder = threading.Thread(target=load, args=[1])
        builder.start()
        wait_for(lambda: glob.glob(sys.argv[1] + "/v1/locks/*"))
        if os.fork() == 0:
            print(load(1).f(), load(2).f(), flush=True)
            sys.exit()
        builder.join()
        assert os.wait()[1] == 0
        print(load(2).info.cache_hit)"""
    assert run_python(code, empty_cache) == "1 2\nTrue"
    assert len(entries(empty_cache)) == 2


def test_a_fork_while_another_thread_starts_the_driver_holds_nothing_up(tmp_path, driver):
    code = """
        import os, signal, threading, hotjit
        from support.processes import wait_for
        gate = os.environ["DRIVER_GATE"]
        build = lambda: hotjit.build_inline(cuda_sources="__global__ void k() {}", backend="cuda")
        builder = threading.Thread(target=build)
        builder.start()
        wait_for(lambda: os.path.exists(gate))
        if os.fork() == 0:
            signal.alarm(60)
            print(build().device_code("sm_86")[1:4].decode(), flush=True)
            os._exit(0)
        print(os.wait()[1])
        os.unlink(gate)"""
    assert run_python(code, DRIVER_GATE=tmp_path / "gate", **driver) == "ELF\n0"


def test_200_kills_leave_a_cache_that_works(empty_cache):
    code = """
        import os, random, signal, sys, time, hotjit
        from support.cache import returning
        from support.processes import compilers

        def in_child(n):
            if (pid := os.fork()) == 0:
                status = 2
                try:
                    status = hotjit.load_inline(returning(n), extra_cflags=flags).f() != n
                except hotjit.CompileError as error:
                    status = 3 if "was killed" in str(error) else 2
                finally:
                    os._exit(status)
            return pid

        def seconds_for(n):
            start = time.monotonic()
            assert os.waitpid(in_child(n), 0)[1] == 0, n
            return time.monotonic() - start

        flags = ""
        with_prelude, without = seconds_for(-1), seconds_for(-2)
        draw, killed, n = random.Random(5), 0, 0
        while killed < 200:
            n += 1
            # Now and then the victim must precompile a prelude too.
            flags = f"-D_PRELUDE={n}" if n % 40 == 0 else ""
            victim = in_child(n)
            time.sleep(draw.random() * (with_prelude if flags else without))
            for pid in (draw.random() < 0.25 and compilers(victim)) or [victim]:
                try:
                    os.kill(pid, signal.SIGKILL)
                except ProcessLookupError:
                    pass
            status = os.waitstatus_to_exitcode(os.waitpid(victim, 0)[1])
            assert status in (0, 3, -signal.SIGKILL), (n, status)
            killed += status != 0
            seconds_for(n)
        print(killed)"""
    assert run_python(code) == "200"
    assert query("verify")["problems"] == []
    command("prune")
    assert list(empty_cache.glob("v1/tmp/*")) + list(empty_cache.glob("v1/locks/*")) == []
    assert query("stats")["size"] == size_on_disk(empty_cache)


def test_prune_and_clear_during_loads_fail_none(empty_cache):
    sweeper = """
        import hotjit._core, time
        cache = hotjit._core.Cache()
        print(flush=True)
        while True:
            cache.prune("0")
            time.sleep(0.002)
            cache.clear()
            time.sleep(0.002)"""
    loader = """
        import hotjit
        for n in range(8):
            for _ in range(3):
                assert hotjit.load_inline(f"int f() {{ return {n}; }}").f() == n
        print("all right")"""
    with started(python(sweeper)) as sweeping:
        sweeping.stdout.readline()
        assert run(python(loader)) == ("all right", "")
        assert sweeping.poll() is None


def test_a_cache_deleted_during_a_build_fails_no_load(empty_cache, tmp_path):
    with busy_holder(tmp_path, spins=700_000) as holder:
        toolkit.run("rm", "-r", empty_cache)
        output, errors = holder.communicate(timeout=100)
    assert output == "2 False\n"
    assert "was deleted during a build" in errors


def test_different_modules_share_one_precompile_of_their_prelude(empty_cache):
    with contextlib.ExitStack() as stack:
        loads = [stack.enter_context(started(python(LOAD, returning(n)))) for n in range(4)]
        assert [load.communicate(timeout=100)[0][0] for load in loads] == list("0123")
    assert len(entries(empty_cache, ".pch")) == 1


def test_a_wait_for_a_prelude_is_announced(empty_cache):
    run_python(LOAD, returning(1))
    (prelude,) = entries(empty_cache, ".pch")
    prelude.unlink()
    lock = empty_cache / "v1/locks" / f"{prelude.parent.name}.0"
    lock.write_text("0123456789abcdef.1.1\nprocess 1 on far\n")
    with started(python(LOAD, returning(2))) as waiter:
        assert "process 1 on far, which is building a prelude" in waiter.stderr.readline()
        lock.unlink()
        assert waiter.communicate(timeout=60)[0].startswith("2 not in the cache")


def test_a_prelude_that_a_warm_compiler_holds_in_memory_counts_as_used(empty_cache):
    for n in range(3):
        hotjit.build_inline(returning(n))
    assert [entry["kind"] for entry in query("ls")] == ["module", "prelude", "module", "module"]
