import contextlib
import os
import re
import shutil
import sqlite3
import stat
import time
from pathlib import Path

import hotjit
import pytest
from support import toolkit
from support.cache import command, copy_of_hotjit
from support.processes import python, run, run_python

LOAD = """
    import sys, hotjit
    from support.processes import compilers
    module = hotjit.load_inline(sys.argv[1], name="label")
    print(module.f(), module.info.cache_hit, len(compilers()))"""


def rows(cache, query):
    with contextlib.closing(sqlite3.connect(cache / "v1" / "index.sqlite")) as index:
        return index.execute(query).fetchall()


def test_a_second_process_hits_and_starts_no_compiler(unseen):
    source = "int f() { return 5; }" + unseen
    assert run_python(LOAD, source, PATH="") == "5 False 1"
    assert run_python(LOAD, source, PATH="") == "5 True 0"


def test_info_describes_the_miss_and_the_hit(unseen):
    built = hotjit.build_inline("int f() { return 1; }" + unseen)
    loaded = hotjit.load_inline("int f() { return 1; }" + unseen, name="other").info
    assert (built.cache_hit, built.miss_reason.split(";")[0]) == (False, "not in the cache")
    assert (loaded.cache_hit, loaded.miss_reason) == (True, None)
    assert (loaded.key, loaded.path) == (built.key, built.path)
    assert len(built.key) == 32
    assert built.seconds > 0


def test_build_inline_loads_nothing(unseen):
    path = hotjit.build_inline("int f() { return 1; }" + unseen).path
    assert path not in Path("/proc/self/maps").read_text()


def test_sources_under_one_name_coexist_with_their_own_statics(unseen):
    def count(start):
        source = f"inline int n = {start}; int next() {{ return ++n; }}" + unseen
        return hotjit.load_inline(source, name="same").next()

    assert [count(0), count(100), count(0)] == [1, 101, 2]


@pytest.mark.parametrize("argument", ["cpp_sources", "cuda_sources"])
def test_headers_are_followed_by_content(tmp_path, argument):
    first, second = tmp_path / "first", tmp_path / "second"
    first.mkdir()
    second.mkdir()
    (second / "outer.h").write_text("#include <inner.h>\n")
    inner = second / "inner.h"

    def load():
        source = '#include "outer.h"\nint f() { return VALUE; }'
        module = hotjit.load_inline(
            **{argument: source}, extra_include_paths=[first, second], arch="sm_90"
        )
        return module.f(), module.info.miss_reason

    inner.write_text("#define VALUE 1\n")
    assert load() == (1, "not in the cache")
    before = inner.stat()
    inner.write_text("#define VALUE 2\n")
    os.utime(inner, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert load() == (2, f"'{inner}' changed")
    inner.write_text("#define VALUE 1\n")
    assert load() == (1, None)
    (first / "inner.h").write_text("#define VALUE 3\n")
    assert load()[0] == 3


def test_a_flipped_has_include_rebuilds(tmp_path):
    source = "int f() {\n#if __has_include(<deep/extra.h>)\nreturn 1;\n#endif\nreturn 0; }"
    assert hotjit.load_inline(source, extra_include_paths=tmp_path).f() == 0
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep" / "extra.h").touch()
    assert hotjit.load_inline(source, extra_include_paths=tmp_path).f() == 1


def test_cpath_is_honoured_and_part_of_the_key(tmp_path, monkeypatch):
    for value in (1, 2):
        (tmp_path / str(value)).mkdir()
        (tmp_path / str(value) / "value.h").write_text(f"#define VALUE {value}\n")
        monkeypatch.setenv("CPATH", str(tmp_path / str(value)))
        assert hotjit.load_inline("#include <value.h>\nint f() { return VALUE; }").f() == value


def test_a_changed_static_library_rebuilds(tmp_path):
    for value in (1, 2):
        (tmp_path / "v.cc").write_text(f"int value() {{ return {value}; }}")
        toolkit.run("g++", "-c", "-fPIC", tmp_path / "v.cc", "-o", tmp_path / "v.o")
        toolkit.run("ar", "r", tmp_path / "libv.a", tmp_path / "v.o")
        flags = [f"-L{tmp_path}", "-lv"]
        assert (
            hotjit.load_inline("int value();", functions="value", extra_ldflags=flags).value()
            == value
        )


def test_a_damaged_entry_is_rebuilt(unseen):
    source = "int f() { return 1; }" + unseen
    path = Path(hotjit.build_inline(source).path)
    path.write_bytes(b"\0" * 200 + path.read_bytes()[200:])
    module = hotjit.load_inline(source)
    assert (module.f(), module.info.miss_reason) == (1, "the cached entry was damaged")


def test_no_compile_serves_hits_and_explains_misses(monkeypatch, unseen):
    hotjit.build_inline("int f() { return 1; }" + unseen)
    monkeypatch.setenv("HOTJIT_NO_COMPILE", "1")
    assert hotjit.load_inline("int f() { return 1; }" + unseen).f() == 1
    with pytest.raises(hotjit.CompileError, match=r"HOTJIT_NO_COMPILE.*not in the cache"):
        hotjit.load_inline("int f() { return 2; }" + unseen)


def test_the_index_counts_hits_and_is_rebuilt_from_the_entries(empty_cache):
    for _ in range(3):
        run_python(LOAD, "int f() { return 1; }")
    command("stats")
    assert rows(empty_cache, "SELECT name, hits FROM entries WHERE kind = 'module'") == [
        ("label", 2)
    ]
    (empty_cache / "v1" / "index.sqlite").write_bytes(b"not a database" * 100)
    assert run_python(LOAD, "int f() { return 1; }") == "1 True 0"
    command("stats")
    indexed = rows(empty_cache, "SELECT path, size FROM entries ORDER BY path")
    files = sorted((empty_cache / "v1").glob("entries/*/*/*"))
    assert indexed == [
        (str(file.relative_to(empty_cache / "v1")), file.stat().st_size) for file in files
    ]
    assert sorted(file.suffix for file in files) == [".pch", ".so"]


def test_a_locked_index_fails_no_build(empty_cache):
    hotjit.build_inline("int f() { return 1; }")
    with contextlib.closing(sqlite3.connect(empty_cache / "v1" / "index.sqlite")) as index:
        index.execute("BEGIN EXCLUSIVE")
        assert hotjit.load_inline("int f() { return 2; }").f() == 2


def test_the_cache_is_private_tidy_and_can_move(tmp_path):
    old, new = tmp_path / "it's a $cache #1 é", tmp_path / "moved"
    run_python(LOAD, "int f() { return 1; }", HOTJIT_CACHE_DIR=str(old))
    assert stat.S_IMODE(old.stat().st_mode) == 0o700
    assert list((old / "v1" / "tmp").iterdir()) == []
    shutil.move(old, new)
    assert run_python(LOAD, "int f() { return 1; }", HOTJIT_CACHE_DIR=str(new)) == "1 True 0"


def test_the_default_folder_follows_xdg(tmp_path, monkeypatch):
    monkeypatch.delenv("HOTJIT_CACHE_DIR")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert Path(hotjit.build_inline("int a;").path).is_relative_to(tmp_path / "hotjit")


def test_one_prelude_serves_ordinary_flags(empty_cache, tmp_path):
    for flags in ("", "-O3 -DBLOCK=128 -Wall -g", f"-I{tmp_path}"):
        hotjit.build_inline("int a;", extra_cflags=flags)
    assert len(list(empty_cache.glob("v1/entries/*/*/*.pch"))) == 1


@pytest.mark.parametrize("argument", ["cpp_sources", "cuda_sources"])
def test_the_precompiled_prelude_is_really_used(argument):
    # This pragma reports how much source was read now, and how much came precompiled.
    source = "#include <vector>\n#include <cmath>\n#pragma clang __debug sloc_usage 1\n"
    log = hotjit.build_inline(**{argument: source}, arch="sm_90").log
    local, loaded = (
        int(size) for size in re.search(r"(\d+)B .*in local .*?(\d+)B .*loaded", log).groups()
    )
    assert local < 100_000 < loaded


def test_a_touched_header_hits(tmp_path):
    (tmp_path / "a.h").write_text("int f() { return 1; }")
    hotjit.build_inline('#include "a.h"', extra_include_paths=tmp_path)
    os.utime(tmp_path / "a.h", (1, 1))
    assert hotjit.build_inline('#include "a.h"', extra_include_paths=tmp_path).cache_hit


def test_a_changed_object_rebuilds(tmp_path):
    for value in (1, 2):
        (tmp_path / "v.cc").write_text(f"int value() {{ return {value}; }}")
        toolkit.run("g++", "-c", "-fPIC", tmp_path / "v.cc", "-o", tmp_path / "v.o")
        module = hotjit.load_inline(
            "int value();", functions="value", extra_ldflags=tmp_path / "v.o"
        )
        assert module.value() == value
    assert module.info.miss_reason == f"'{tmp_path}/v.o' changed"


def test_a_header_that_only_device_code_reads_rebuilds(tmp_path):
    source = """
        #ifdef __CUDA_ARCH__
        #include "device.h"
        #endif
        __global__ void k(int* x) { *x = VALUE; }"""
    code = []
    for value in (1, 2):
        (tmp_path / "device.h").write_text(f"#define VALUE {value}\n")
        info = hotjit.build_inline(cuda_sources=source, extra_include_paths=tmp_path, arch="sm_90")
        code.append(info.device_code("sm_90"))
    assert info.miss_reason == f"'{tmp_path}/device.h' changed"
    assert code[0] != code[1]


def test_a_header_that_shadows_one_of_the_prelude_rebuilds_the_prelude(empty_cache, tmp_path):
    source = "int f() {\n#ifdef MARK\nreturn MARK;\n#endif\nreturn 0; }"
    (tmp_path / "include").mkdir()
    for mark in (0, 1, 2):
        if mark:
            text = f"#define MARK {mark}\n#include_next <stdint.h>\n"
            (tmp_path / "include" / "stdint.h").write_text(text)
        assert hotjit.load_inline(source, extra_include_paths=tmp_path / "include").f() == mark
    assert len(list(empty_cache.glob("v1/entries/*/*/*.pch"))) == 3


def change_build_id(path):
    """Make the file another release of the same program, without touching links to it."""
    build_id = bytes.fromhex(re.search(r"Build ID: (\w+)", toolkit.run("readelf", "-n", path))[1])
    content = path.read_bytes().replace(build_id, build_id[::-1])
    path.unlink()
    path.write_bytes(content)
    path.chmod(0o755)


def test_a_moved_installation_hits_and_another_compiler_misses(tmp_path, unseen):
    source = "#include <vector>\nint f() { return std::vector<int>(3).size(); }" + unseen
    code = """
        import hotjit, sys
        module = hotjit.load_inline(sys.argv[1])
        print(module.f(), module.info.miss_reason, hotjit.__file__)"""
    hotjit.build_inline(source)
    package = copy_of_hotjit(tmp_path)
    assert run_python(code, source, PYTHONPATH=tmp_path) == f"3 None {package}/__init__.py"
    change_build_id(package / "libexec/hotjit/hotjit-compiler")
    assert run_python(code, source, PYTHONPATH=tmp_path).startswith("3 the compiler changed ")
    assert hotjit.build_inline(source).cache_hit


def test_a_linked_toolkit_hits_and_another_nvrtc_or_target_misses(tmp_path, monkeypatch, unseen):
    def reason(home, arch="sm_90"):
        monkeypatch.setenv("HOTJIT_CUDA_HOME", str(home))
        try:
            hotjit.build_inline(cuda_sources="__global__ void k() {}" + unseen, arch=arch)
        except hotjit.CompileError as error:
            return str(error).partition("missed: ")[2]
        return None

    assert reason(toolkit.home()) is None
    monkeypatch.setenv("HOTJIT_NO_COMPILE", "1")
    (tmp_path / "link").symlink_to(toolkit.home())
    assert reason(tmp_path / "link") is None
    assert reason(tmp_path / "link", "sm_80").endswith("its targets are sm_90, not sm_80")

    other = tmp_path / "other"
    nvrtc = next(toolkit.home().rglob("libnvrtc.so.1?"))
    (other / "lib").mkdir(parents=True)
    (other / "include").symlink_to(next(toolkit.home().rglob("cuda_runtime.h")).parent)
    for library in nvrtc.parent.iterdir():
        (other / "lib" / library.name).symlink_to(library)
    assert reason(other) is None
    (other / "lib" / nvrtc.name).unlink()
    (other / "lib" / nvrtc.name).write_text("another release")
    assert reason(other) == "the device compiler changed"


def test_another_cpu_misses_only_under_march_native(tmp_path):
    code = """
        import hotjit
        print(*(hotjit.build_inline("int a;", extra_cflags=flag).cache_hit
                for flag in ("-O2", "-march=native")))"""
    run_python(code)
    assert run_python(code) == "True True"
    cpu = tmp_path / "cpuinfo"
    cpu.write_text(re.sub(r"(flags|Features)\s*:", r"\1: new", Path("/proc/cpuinfo").read_text()))
    script = 'mount --bind "$0" /proc/cpuinfo && exec "$@"'
    assert run(["unshare", "-Urm", "sh", "-c", script, cpu, *python(code)])[0] == "True False"


def test_names_and_paths_stay_text(empty_cache, tmp_path):
    name = "../x'); DROP TABLE entries; -- \"*/ $(id) \n\x1b[2J 名前"
    folder = tmp_path / 'it\'s "a" $dir #1 каталог'
    folder.mkdir()
    (folder / "a.h").write_text("#define VALUE 4\n")
    (folder / "a.cc").write_text('#include "a.h"\nint f() { return VALUE; }')
    for is_hit in (False, True):
        module = hotjit.load(folder / "a.cc", name=name, functions={"f": name})
        assert (module.f(), module.f.__doc__, module.info.cache_hit) == (4, name, is_hit)
    assert rows(empty_cache, "SELECT name FROM entries WHERE kind = 'module'") == [(name,)]
    assert re.fullmatch(r"[0-9a-f]{32}\.so", Path(module.info.path).name)
    table = command("ls")[0]
    assert (len(table.splitlines()), "\x1b" in table, "名前" in table) == (3, False, True)


@pytest.mark.parametrize(
    "flags",
    [
        {"extra_cflags": "-Wp,-Iinc"},
        {"extra_cflags": "--include-directory=inc"},
        {"extra_ldflags": "-Wl,inc/value.ld"},
        {"extra_ldflags": "-Xlinker inc/value.ld"},
    ],
)
def test_a_relative_path_inside_a_flag_is_not_another_folders(flags, tmp_path, monkeypatch):
    if "extra_cflags" in flags:
        source = "#include <value.h>\nint f() { return VALUE; }"
    else:
        source = 'extern "C" int value(); extern "C" int v1() { return 1; }\n'
        source += 'extern "C" int v2() { return 2; } int f() { return value(); }'
    for value in (1, 2):
        folder = tmp_path / str(value) / "inc"
        folder.mkdir(parents=True)
        (folder / "value.h").write_text(f"#define VALUE {value}")
        (folder / "value.ld").write_text(f"value = v{value};")
        monkeypatch.chdir(folder.parent)
        time.sleep(0.03)  # a file that is as new as the link makes its entry stale anyway
        assert hotjit.load_inline(source, **flags).f() == value
