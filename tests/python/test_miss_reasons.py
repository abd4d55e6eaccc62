"""A miss names what differs from the nearest entry, and the commands show what an entry is."""

import contextlib
import os
import re
import sqlite3

import hotjit
import pytest
from support import cache, machines
from support.cache import command, query, returning

KERNEL = "__global__ void scale(int* x) { *x *= N; }\nint two() { return 2; }\n"
OPTIONS = {"arch": "sm_80", "extra_cuda_cflags": "-DN=1"}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    (folder / "k.cu").write_text(KERNEL)
    hotjit.build_inline(cuda_sources=KERNEL, **OPTIONS)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOTJIT_CACHE_DIR", str(machines.cache_with_preludes(folder / "cache")))
        info = hotjit.load(folder / "k.cu", **OPTIONS).info
        # A newer relative, but never the nearest.
        hotjit.load(folder / "k.cu", arch="sm_75", extra_cuda_cflags="-DN=9", follow_stream=False)
    return folder, info.key[:12]


@pytest.fixture
def new_cache(tmp_path, monkeypatch):
    hotjit.build_inline(returning(0))
    monkeypatch.setenv("HOTJIT_CACHE_DIR", str(machines.cache_with_preludes(tmp_path / "cache")))
    return tmp_path / "cache"


@pytest.fixture
def difference(built, monkeypatch):
    folder, key = built
    monkeypatch.setenv("HOTJIT_CACHE_DIR", str(folder / "cache"))
    monkeypatch.setenv("HOTJIT_NO_COMPILE", "1")
    monkeypatch.delenv("LIBRARY_PATH", raising=False)

    def find(files=folder / "k.cu", **changes):
        with pytest.raises(hotjit.CompileError) as error:
            hotjit.load(files, **OPTIONS | changes)
        start = f"missed: not in the cache; the nearest entry is {key} 'k.cu', but "
        assert start in str(error.value)
        return str(error.value).partition(start)[2].replace(str(folder), "")

    return find


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"arch": "sm_90"}, "its targets are sm_80, not sm_90"),
        ({"extra_cuda_cflags": "-DN=2"}, "its flags have -DN=1, not -DN=2"),
        ({"extra_cuda_cflags": None}, "its flags also have -DN=1"),
        ({"extra_include_paths": "/opt/x"}, "its flags lack -I/opt/x"),
        ({"extra_ldflags": "-lm"}, "its flags lack -lm"),
        ({"functions": ["two"]}, "its exports are all functions, not two"),
        ({"device_compiler": "clang"}, "its settings lack device_compiler=clang"),
        (
            {"arch": "sm_90", "functions": "two"},
            "its targets are sm_80, not sm_90, and its exports are all functions, not two",
        ),
    ],
)
def test_other_options(difference, change, expected):
    assert difference(**change) == expected


def test_other_files(difference, built):
    folder, _ = built
    (folder / "renamed.cu").write_text(KERNEL)
    assert difference(folder / "renamed.cu") == "its source has the path '/k.cu', not '/renamed.cu'"
    both = [folder / "k.cu", folder / "renamed.cu"]
    assert difference(both) == "its sources are /k.cu, not /k.cu /renamed.cu"
    (folder / "k.cu").write_text(KERNEL + "// edited")
    try:
        assert difference() == "the source '/k.cu' changed"
    finally:
        (folder / "k.cu").write_text(KERNEL)


def test_long_lists_name_the_difference_and_odd_text_stays_text(new_cache):
    names = [f"f{n}" for n in range(9)]
    source = "".join(f"void {name}() {{}}" for name in names)

    def reason(**options):
        info = hotjit.build_inline(source, name="a\x1b\n", **options)
        return info.miss_reason.partition("a\\x1b\\x0a', but ")[2]

    reason(functions=names[:8])
    assert reason(functions=names) == "its exports lack f8"
    assert reason(functions=names, extra_cflags="-DA=x" + "é" * 400).endswith("é...")
    # The entry just built is newer, but further away.
    assert reason(functions=names, extra_cflags="-DB -DC") == "its flags lack -DB -DC"


def test_a_string_is_related_by_its_name_or_its_function(new_cache):
    def reason(source, **options):
        return re.sub("[0-9a-f]{12} ", "", hotjit.build_inline(source, **options).miss_reason)

    edited = "not in the cache; the nearest entry is '{}', but the source 'cpp_sources' changed"
    assert reason("int first() { return 1; }") == "not in the cache"
    assert reason("int second() { return 1; }", name="it's; --") == "not in the cache"
    assert reason("int first() { return 2; }") == edited.format("first")
    assert reason("int third() { return 1; }", name="it's; --") == edited.format("it's; --")
    assert query("stats")["misses_by_reason"] == {"not in the cache": 4}


def test_the_first_releases_index_gains_what_this_needs_and_a_removed_entry_is_no_relative(
    new_cache,
):
    hotjit.build_inline(returning(1), name="old")
    with contextlib.closing(sqlite3.connect(new_cache / "v1/index.sqlite")) as index:
        index.executescript("DROP TRIGGER traits_removed; DROP TABLE traits")
    hotjit.build_inline(returning(2), name="new")
    assert "'new', but" in hotjit.build_inline(returning(3), name="new").miss_reason
    assert query("rm", "new")["entries"] == 2
    assert hotjit.build_inline(returning(4), name="new").miss_reason == "not in the cache"


def test_show_gives_the_sources_targets_and_flags(built, monkeypatch):
    folder, key = built
    monkeypatch.setenv("HOTJIT_CACHE_DIR", str(folder / "cache"))
    (entry,) = query("show", key)
    assert (entry["name"], entry["sources"]) == ("k.cu", [str(folder / "k.cu")])
    assert (entry["targets"], entry["flags"]["GPU host flags"]) == (["sm_80"], ["-DN=1"])
    shown = command("show", key)[0]
    assert re.search(rf"source +{folder}/k.cu\ntargets +sm_80\n(.*\n)*GPU host flags +-DN=1", shown)


def test_ls_names_every_module_and_rm_removes_all_that_is_named_or_nothing(new_cache):
    def names():
        return sorted(entry["name"] for entry in query("ls") if entry["kind"] == "module")

    module = hotjit.load_inline("template <class T> T same(T x) { return x; }")
    module.same(1)
    info = hotjit.build_inline("static int z() { return 1; } int b() { return z(); } void a() {}")
    # As the first release wrote it.
    body, sizes, manifest = cache.read_entry(info.path)
    os.unlink(info.path)
    manifest = {name: manifest[name] for name in manifest.keys() - {"request", "traits"}}
    cache.write_entry(new_cache, info.key, cache.encode_entry(body, sizes, manifest | {"name": ""}))
    assert names() == ["b", "same", "same<long>"]

    assert "no entry has the key or the name 'c!'" in command("rm", "b", "c!", status=1)[1]
    assert "no entry has" in command("rm", info.key[:3], status=1)[1]
    assert command("rm", "same<long>", info.key[:10])[0].startswith("removed 2 entries")
    assert (names(), module.same(2)) == (["same"], 2)


@pytest.mark.parametrize("function", [hotjit.load_inline, hotjit.build_inline])
def test_device_code_survives_eviction(function, unseen):
    result = function(cuda_sources=KERNEL + unseen, **OPTIONS)
    info = getattr(result, "info", result)
    code, ptx = info.device_code("sm_80"), info.kernels[0].ptx
    machines.forget(info)
    assert (code[:4], ".entry" in ptx) == (b"\x7fELF", True)
    assert (info.device_code("sm_80"), info.kernels[0].ptx) == (code, ptx)
