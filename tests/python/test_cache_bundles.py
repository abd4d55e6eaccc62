"""Building on one machine, and loading on another that cannot compile."""

import json
import os
import shutil
from pathlib import Path

import hotjit
import pytest
from support import cache, toolkit
from support.cache import LOAD, command, entries, hotjit_command, query, returning
from support.processes import python, run, run_python

pytestmark = pytest.mark.usefixtures("empty_cache")


@pytest.fixture
def bundle(tmp_path):
    return tmp_path / "modules.bundle"


@pytest.fixture
def target(tmp_path):
    """The variables of the machine that imports."""
    return {"HOTJIT_CACHE_DIR": tmp_path / "target", "HOTJIT_NO_COMPILE": 1}


def test_a_bundle_loads_with_no_compiler_no_nvrtc_and_no_headers(tmp_path, bundle, target):
    header, source = tmp_path / "value.h", tmp_path / "a.cu"
    header.write_text("#define VALUE 6\n")
    source.write_text(
        '#include <random>\n#include "value.h"\n'
        "__global__ void k(int* x) { *x = VALUE; }\nint f() { return VALUE + N; }"
    )
    build = ["build", source, "--arch", "sm_90", "--cuda-cflags=-DN=1", "--json"]
    key = json.loads(hotjit_command(*build)[0])["key"]
    assert query("export", bundle)["entries"] == 1

    cache.copy_of_hotjit(tmp_path, "libexec", "include")
    runtime = tmp_path / "runtime/lib"
    runtime.mkdir(parents=True)
    shutil.copy(next(toolkit.home().rglob("libcudart.so.1?")), runtime)
    target |= {"PYTHONPATH": tmp_path, "HOTJIT_CUDA_HOME": runtime.parent, "PATH": "/usr/bin:/bin"}
    assert query("import", bundle, **target)["entries"] == 1
    assert [(e["key"], e["origin"]) for e in query("ls", **target)] == [(key, "imported")]

    def load(flags="-DN=1", **more):
        code = """
            import sys, hotjit
            try:
                module = hotjit.load(sys.argv[1], arch="sm_90", extra_cuda_cflags=sys.argv[2])
                print(module.f(), module.info.device_code("sm_90")[1:4])
            except hotjit.CompileError as error:
                print(error)"""
        # One system header differs there, and the others are gone.
        script = 'mount -t tmpfs none /usr/include && echo > /usr/include/stdint.h && exec "$@"'
        program = ["unshare", "-Urm", "sh", "-c", script, "sh", *python(code, source, flags)]
        return run(program, **target | more)[0]

    assert load() == "7 b'ELF'"
    assert load(HOTJIT_NO_COMPILE=None) == "7 b'ELF'"
    assert load("-DN=2").endswith("but its flags have -DN=1, not -DN=2")
    assert "hotjit's compiler is missing" in load("-DN=2", HOTJIT_NO_COMPILE=None)
    header.write_text("#define VALUE 5\n")
    assert load().endswith(f"missed: '{header}' changed")
    header.unlink()
    assert load() == "7 b'ELF'"


def test_where_a_build_is_possible_an_imported_entry_is_held_to_its_compiler(bundle, target):
    body, sizes, manifest = cache.read_entry(hotjit.build_inline(returning(1)).path)
    manifest["inputs"]["tools"]["compiler"] = "another"
    bundle.write_bytes(cache.encode_bundle((1, cache.encode_entry(body, sizes, manifest))))
    command("import", bundle, **target)
    assert run_python(LOAD, returning(1), **target) == "1 None"
    target["HOTJIT_NO_COMPILE"] = None
    assert run_python(LOAD, returning(1), **target) == "1 the compiler changed"


def test_an_entry_that_this_platform_cannot_run_is_a_miss(bundle, target):
    source = '#include <cstdlib>\nint f() { return std::getenv("PATH") != nullptr; }'
    body, sizes, manifest = cache.read_entry(hotjit.build_inline(source).path)
    body = body.replace(b"GLIBC_2.", b"GLIBC_9.")
    bundle.write_bytes(cache.encode_bundle((1, cache.encode_entry(body, sizes, manifest))))
    command("import", bundle, **target)
    errors = run(python(LOAD, source), 1, **target)[1]
    assert "missed: this machine cannot run the cached entry" in errors
    assert "GLIBC_9." in errors
    target["HOTJIT_NO_COMPILE"] = None
    assert run_python(LOAD, source, **target).startswith("1 this machine cannot run")
    assert run_python(LOAD, source, **target) == "1 None"


def test_a_build_notices_such_an_entry_too(empty_cache, bundle, monkeypatch):
    source = '#include <cstdlib>\nint f() { return std::getenv("PATH") != nullptr; }'
    body, sizes, manifest = cache.read_entry(hotjit.build_inline(source).path)
    monkeypatch.setenv("HOTJIT_NO_COMPILE", "1")
    for old, new, reason in [
        (b"GLIBC_2.", b"GLIBC_9.", "it needs GLIBC_9.*libc.so.6 lacks"),
        (b"libc.so.6", b"libQ.so.6", "it needs libQ.so.6, which is missing"),
        (b"getenv", b"getenQ", "it needs the symbol getenQ"),
        (b"\x7fELF", b"\x7fELQ", "it is no shared library"),
    ]:
        foreign = body[: sizes[0]].replace(old, new) + body[sizes[0] :]
        bundle.write_bytes(cache.encode_bundle((1, cache.encode_entry(foreign, sizes, manifest))))
        entries(empty_cache)[0].unlink()
        command("import", bundle)
        with pytest.raises(hotjit.CompileError, match=f"cannot run the cached entry: {reason}"):
            hotjit.build_inline(source)
        assert isinstance(hotjit.build_many([{"cpp_sources": source}])[0], hotjit.CompileError)
    monkeypatch.delenv("HOTJIT_NO_COMPILE")
    assert "cannot run" in hotjit.build_inline(source).miss_reason
    assert hotjit.build_inline(source).cache_hit


def test_export_takes_keys_and_skips_the_damaged(bundle):
    infos = [hotjit.build_inline(returning(n), name=f"m{n}") for n in range(3)]
    assert query("export", bundle, "m0", infos[1].key[:10])["entries"] == 2
    before = bundle.read_bytes()
    assert "no module has the key" in command("export", bundle, "host", status=1)[1]
    assert [path.read_bytes() for path in bundle.parent.glob("modules*")] == [before]
    os.truncate(infos[2].path, 100)
    output, errors = command("export", bundle)
    assert output.startswith("exported 2 entries")
    assert errors == f"hotjit: warning: skipped '{infos[2].path}', which is damaged\n"
    assert bundle.read_bytes() == before


def test_importing_twice_or_at_home_adds_nothing(empty_cache, bundle):
    hotjit.build_inline(returning(1))
    command("export", bundle)
    for _ in range(2):
        command("import", bundle)
    assert len(entries(empty_cache)) == 1
    assert hotjit.build_inline(returning(1)).cache_hit


def test_a_bad_bundle_is_refused_with_the_cause(bundle, target):
    hotjit.build_inline(returning(1))
    command("export", bundle)
    good = bundle.read_bytes()
    for content, cause in (
        (b"PK", "is not a hotjit bundle"),
        (good[:-10], "is cut short"),
        (good[:99] + bytes([good[99] ^ 1]) + good[100:], "record 1 fails its checksum"),
        (good.replace(b"bundle 1", b"bundle 2", 1), "a later version"),
    ):
        bundle.write_bytes(content)
        assert cause in command("import", bundle, status=1, **target)[1]
    assert "No such file" in command("import", bundle.with_name("none"), status=1, **target)[1]
    assert not target["HOTJIT_CACHE_DIR"].exists()


def test_import_writes_only_entries_that_it_understands(tmp_path, bundle, target):
    body, sizes, manifest = cache.read_entry(hotjit.build_inline(returning(1)).path)
    odd_manifests = [
        manifest | {"key": "../../../../outside".ljust(32, "_")},
        manifest | {"kind": "prelude"},
        manifest | {"build_seconds": float("nan")},
        b"\x91" * 1_000_000,
    ]
    records = [(1, cache.encode_entry(body, sizes, odd)) for odd in [*odd_manifests, manifest]]
    tables = sum(sizes)
    for odd_body in (body[:-1], body[: tables + 8] + b"\xff" * 4 + body[tables + 12 :]):
        records.insert(0, (1, cache.encode_entry(odd_body, sizes, manifest)))
    bundle.write_bytes(cache.encode_bundle((77, b"a later version's record"), *records))
    report = query("import", bundle, **target)
    assert (report["entries"], len(report["problems"])) == (1, len(records) - 1)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cache", bundle.name, "target"]
    assert [path.parent.name for path in entries(tmp_path / "target")] == [manifest["key"]]


def test_build_makes_what_load_finds_and_explains_a_failure(tmp_path):
    (tmp_path / "include").mkdir()
    (tmp_path / "include/a.h").write_text("int g();")
    files = [tmp_path / "a.cc", tmp_path / "b.cc"]
    files[0].write_text("#include <a.h>\nint f() { return g() + N; }")
    files[1].write_text("int g() { return 1; }")
    options = ["-I", tmp_path / "include", "--cflags=-O1 -DN=2", "--function", "f"]
    key, *_, path = hotjit_command("build", *files, *options)[0].split()
    module = hotjit.load(
        files, extra_include_paths=tmp_path / "include", extra_cflags="-O1 -DN=2", functions="f"
    )
    assert (module.f(), module.info.key, Path(module.info.path)) == (3, key, Path(path))
    errors = hotjit_command("build", files[0], status=1)[1]
    assert errors.startswith("hotjit: error: ")
    assert "'a.h' file not found" in errors
    assert "Traceback" not in errors


def test_build_fails_if_the_cache_cannot_keep_the_module(empty_cache, tmp_path):
    empty_cache.touch()
    (tmp_path / "a.cc").write_text(returning(1))
    assert "could not keep it" in hotjit_command("build", tmp_path / "a.cc", status=1)[1]
