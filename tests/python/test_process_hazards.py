"""What the program around hotjit may do: exit, close its descriptors, take signals, throw."""

import os
import shutil
from pathlib import Path

import hotjit
import pytest
from support import cache, servers, toolkit
from support.cache import returning
from support.processes import ENDLESS, ENDLESS_FLAGS, python, run, run_python

THROWS = 'int fail() { throw std::runtime_error("boom"); } int a = fail();'


@pytest.mark.parametrize("place", ["source", "object", "library"])
def test_a_static_constructor_that_throws_fails_every_load_and_hangs_no_thread(tmp_path, place):
    (tmp_path / "a.cc").write_text("#include <stdexcept>\n" + THROWS)
    output = tmp_path / ("a.o" if place == "object" else "liba.so")
    kind = "-c" if place == "object" else "-shared"
    toolkit.run("g++", "-fPIC", kind, tmp_path / "a.cc", "-o", output)
    code = """
        import concurrent.futures, hotjit, sys
        def load(value):
            source = f"{sys.argv[1]} int f() {{ return a + {value}; }}"
            try:
                hotjit.load_inline(source, extra_ldflags=sys.argv[2:])
            except RuntimeError as error:
                return str(error).rpartition("' ")[2]
        results = [load(1)]
        with concurrent.futures.ThreadPoolExecutor(3) as pool:
            results += pool.map(load, [1, 1, 2])
            pool.submit(__import__, "_decimal").result()
        print(set(results), hotjit.load_inline("int f() { return 3; }").f())"""
    arguments = [THROWS] if place == "source" else ["extern int a;", output]
    assert run_python(code, *arguments) == "{'threw an exception: boom'} 3"


@pytest.mark.parametrize("order", [["inner", "outer"], ["outer", "inner"]])
def test_it_fails_the_loads_that_reach_its_library_through_another(tmp_path, order):
    (tmp_path / "inner.cc").write_text("#include <stdexcept>\n" + THROWS)
    (tmp_path / "outer.cc").write_text("extern int a; int b = a;")
    for name, needs in (("inner", []), ("outer", ["-linner", f"-Wl,-rpath={tmp_path}"])):
        files = [tmp_path / f"{name}.cc", "-o", tmp_path / f"lib{name}.so", f"-L{tmp_path}"]
        toolkit.run("g++", "-shared", "-fPIC", f"-Wl,-soname,lib{name}.so", *files, *needs)
    code = """
        import hotjit, sys
        for name in sys.argv[2:]:
            source = "extern int X; int f() { return X; }".replace("X", "ab"[name == "outer"])
            try:
                hotjit.load_inline(source, extra_ldflags=[f"-L{sys.argv[1]}", f"-l{name}"])
            except RuntimeError as error:
                print(str(error).split()[-1])"""
    assert run_python(code, tmp_path, *order).split() == ["boom", "boom"]


@pytest.mark.parametrize(
    "work",
    [
        "hotjit.load_inline(f'// {uuid.uuid4()}')",
        "hotjit.load_inline('// a hit'); time.sleep(0)",
        "hotjit.build_many([{'cpp_sources': f'// {uuid.uuid4()}'}, {'cpp_sources': 'oops'}])",
        "with contextlib.suppress(hotjit.CompileError): hotjit.load_inline('oops')",
    ],
)
def test_exit_while_daemon_threads_build_and_log(tmp_path, work):
    # The C handler keeps the process alive for a while after Python and the statics have gone.
    (tmp_path / "linger.c").write_text(
        "#include <unistd.h>\n__attribute__((destructor)) void linger() { usleep(150000); }"
    )
    toolkit.run("gcc", "-shared", "-fPIC", tmp_path / "linger.c", "-o", tmp_path / "linger.so")
    code = f"""
        import contextlib, ctypes, logging, sys, threading, time, uuid, hotjit
        ctypes.CDLL(sys.argv[1])
        class Slow(logging.Handler):
            def handle(self, record): time.sleep(0.002)
        logging.basicConfig(level="INFO", handlers=[Slow()])
        def work():
            while True:
                {work}
        for _ in range(3): threading.Thread(target=work, daemon=True).start()
        time.sleep(float(sys.argv[2]))
        print("ending")"""
    hotjit.build_inline("// a hit")
    for delay in (0.02, 0.07, 0.13):
        assert run_python(code, tmp_path / "linger.so", delay) == "ending"


def test_exit_while_a_daemon_thread_makes_the_error_of_its_build():
    code = """
        import sys, threading, time, hotjit
        is_waiting = threading.Event()
        def wait(*_):
            is_waiting.set()
            while True: time.sleep(0.001)
        hotjit.CompileError.__init__ = wait
        class Linger:
            def __del__(self, sleep=time.sleep): sleep(0.1)
        sys.modules["linger"] = Linger()
        threading.Thread(target=hotjit.load_inline, args=["oops"], daemon=True).start()
        print(is_waiting.wait(60))"""
    assert run_python(code) == "True"


@pytest.mark.parametrize("has_remote", [False, True])
def test_descriptors_that_the_program_has_closed_and_reused_are_left_alone(
    tmp_path, unseen, has_remote
):
    code = """
        import hotjit, os, sys
        hotjit.load_inline("// first" + sys.argv[2])
        os.closerange(3, 1024)
        files = [open(f"{sys.argv[1]}/{i}", "w+b", 0) for i in range(12)]
        def are_intact():
            return all(os.path.sameopenfile(f.fileno(), os.open(f.name, 0)) for f in files)
        if os.fork() == 0:
            os._exit(0 if are_intact() else 1)
        value = hotjit.load_inline("int f() { return 2; }" + sys.argv[2]).f()
        print(value, os.wait()[1], are_intact(), sum(os.path.getsize(f.name) for f in files))"""
    (tmp_path / "server").mkdir()
    with servers.nginx(tmp_path / "server") as server:
        remote = {"HOTJIT_REMOTE": server.http if has_remote else None, "no_proxy": "*"}
        remote["HOTJIT_REMOTE_TIMEOUT"] = 60  # a busy machine must not cause a warning
        assert run(python(code, tmp_path, unseen), **remote) == ("2 0 True 0", "")


@pytest.mark.parametrize(
    "nested",
    [
        "hotjit.load_inline(source).f()",
        "hotjit.build_many([{'cpp_sources': source}])[0].cache_hit + 7",
    ],
)
def test_a_signal_handler_may_build_while_the_only_compiler_is_busy(unseen, nested):
    code = f"""
        import hotjit, os, signal, sys
        source = "int f() {{ return 7; }}" + sys.argv[3]
        def handle(*_):
            print({nested}, flush=True)
            os._exit(0)
        signal.signal(signal.SIGALRM, handle)
        signal.setitimer(signal.ITIMER_REAL, 0.3)
        hotjit.load_inline(sys.argv[1] + sys.argv[3], extra_cflags=sys.argv[2])"""
    assert run_python(code, ENDLESS, ENDLESS_FLAGS, unseen, HOTJIT_JOBS=1) == "7"


def test_a_signal_handler_may_build_the_module_that_its_thread_is_building(unseen):
    code = """
        import hotjit, signal, sys
        def load():
            print(hotjit.load_inline(sys.argv[1]).f())
        signal.signal(signal.SIGALRM, lambda *_: load())
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        load()"""
    source = '#include <regex>\nbool f() { return std::regex_match("a", std::regex("a")); }'
    assert run_python(code, source + unseen, HOTJIT_JOBS=1) == "True\nTrue"


def test_a_lock_whose_holder_died_before_naming_itself_is_not_waited_for(unseen, capfd):
    info = hotjit.build_inline(returning(1) + unseen)
    shutil.rmtree(Path(info.path).parent)
    lock = Path(os.environ["HOTJIT_CACHE_DIR"], "v1/locks", f"{info.key}.0")
    lock.touch()
    assert hotjit.load_inline(returning(1) + unseen).f() == 1
    assert "waiting for" not in capfd.readouterr().err
    assert not lock.exists()


def test_at_the_kernels_limit_of_mappings_the_error_names_it(unseen):
    code = """
        import ctypes, hotjit, sys
        sources = [f"int f() {{ return {i}; }}" + sys.argv[1] for i in range(4)]
        for source in sources:
            hotjit.build_inline(source)
        libc = ctypes.CDLL(None)
        room = int(open("/proc/sys/vm/max_map_count").read()) - len(list(open("/proc/self/maps")))
        for i in range(room - 8):
            libc.mmap(None, ctypes.c_size_t(4096), i % 2, 0x22, -1, ctypes.c_long(0))
        try:
            for source in sources:
                hotjit.load_inline(source)
        except RuntimeError as error:
            print(error)"""
    if int(Path("/proc/sys/vm/max_map_count").read_text()) > 2**21:
        pytest.skip("this kernel's limit is out of reach, and lowering it needs privileges")
    assert "sysctl vm.max_map_count" in run_python(code, unseen)


def test_earlier_versions_of_a_header_still_hit_and_a_miss_does_not_open_them(tmp_path, unseen):
    def load(value):
        (tmp_path / "value.h").write_text(str(value))
        source = 'int f() { return\n#include "value.h"\n; }' + unseen
        module = hotjit.load_inline(source, extra_include_paths=tmp_path)
        assert module.f() == value
        return module.info

    paths = [Path(load(value).path) for value in range(12)]
    assert [load(value).cache_hit for value in (0, 11, 5, 0)] == [True] * 4
    # A lookup deletes a damaged entry that it opens.
    paths[3].unlink()
    paths[3].write_text("damaged")
    assert load(12).miss_reason == f"'{tmp_path}/value.h' changed"
    assert paths[3].exists()
    (paths[0].parent / "unmet").write_text("damaged")
    assert load(0).cache_hit
    assert not paths[3].exists()


def test_clearing_a_key_with_many_versions_leaves_nothing(tmp_path, empty_cache):
    for value in range(7):
        (tmp_path / "value.h").write_text(f"// {value}")
        hotjit.build_inline('#include "value.h"', extra_include_paths=tmp_path)
    assert list(empty_cache.rglob("unmet"))
    cache.command("clear")
    assert not list((empty_cache / "v1/entries").iterdir())
