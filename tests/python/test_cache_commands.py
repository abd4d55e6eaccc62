"""Eviction, and the `hotjit cache` commands that list and trim."""

import os
import re
from pathlib import Path

import hotjit
import pytest
from support import cache
from support.cache import command, entries, query, returning, size_on_disk
from support.processes import ENDLESS, ENDLESS_FLAGS, compilers, python, started, wait_for

pytestmark = pytest.mark.usefixtures("empty_cache")


def build(n):
    return hotjit.build_inline(returning(n), name=f"m{n}")


def names():
    return [entry["name"] for entry in query("ls") if entry["kind"] == "module"]


def test_the_least_recently_used_go_first(empty_cache, monkeypatch):
    for n in (1, 2, 3):
        build(n)
    assert build(1).cache_hit
    # Precompiled anew, the prelude is newer than these three.
    os.unlink(entries(empty_cache, ".pch")[0])
    build(4)
    limit = size_on_disk(empty_cache) + 1000
    monkeypatch.setenv("HOTJIT_CACHE_SIZE", str(limit))
    build(5)
    assert names() == ["m5", "m4", "m1", "m3"]
    assert size_on_disk(empty_cache) <= limit
    assert len(list(empty_cache.glob("v1/entries/*/*"))) == 5
    assert query("stats")["evictions"] == 1


def test_a_limit_below_one_entry_keeps_only_the_newest(empty_cache, monkeypatch):
    monkeypatch.setenv("HOTJIT_CACHE_SIZE", "1K")
    modules = [hotjit.load_inline(returning(n)) for n in (1, 2)]
    assert [module.f() for module in modules] == [1, 2]
    assert entries(empty_cache, "") == [Path(modules[1].info.path)]


def test_a_build_removes_what_a_killed_one_left(empty_cache):
    code = f"import hotjit; hotjit.build_inline({ENDLESS!r}, extra_cflags={ENDLESS_FLAGS!r})"

    def leftovers():
        return [*empty_cache.glob("v1/tmp/*"), *empty_cache.glob("v1/locks/*")]

    with started(python(code)) as victim:
        wait_for(lambda: compilers(victim.pid) and entries(empty_cache, ".pch"))
        wait_for(lambda: len(leftovers()) == 2)
        command("clear")
        assert len(leftovers()) == 2
    build(1)
    assert leftovers() == []


def test_an_absent_cache_lists_as_empty_and_is_not_created(empty_cache):
    assert query("ls") == []
    assert command("ls")[0].split()[0] == "KEY"
    assert query("stats")["size_limit"] == 10 << 30
    for name in ("verify", "prune", "clear"):
        assert query(name) == {"entries": 0, "size": 0, "problems": []}
    assert not empty_cache.exists()


def test_ls_show_and_stats_tell_what_happened(empty_cache, tmp_path):
    def load(value):
        (tmp_path / "a.h").write_text(returning(value))
        return hotjit.build_inline('#include "a.h"', name="mine", extra_include_paths=tmp_path)

    first, second = load(1), load(2)
    assert [load(2).cache_hit for _ in range(3)] == [True] * 3

    listed = [entry for entry in query("ls") if entry["kind"] == "module"]
    assert [(entry["path"], entry["hits"], entry["size"]) for entry in listed] == [
        (second.path, 3, os.path.getsize(second.path)),
        (first.path, 0, os.path.getsize(first.path)),
    ]
    assert re.search(rf"{first.key[:12]} +module +built +[\d.]+ KiB +3 .* mine", command("ls")[0])

    stats = query("stats")
    assert stats["misses_by_reason"] == {"not in the cache": 1, "file changed": 1}
    assert (stats["hits"], stats["modules"], stats["preludes"]) == (3, 2, 1)
    assert stats["seconds_saved"] == pytest.approx(3 * listed[0]["build_seconds"], abs=1e-4)
    assert stats["size"] == size_on_disk(empty_cache)
    assert re.search(r"hits +3 \(60%\)\nmisses +2\n  file changed +1\n", command("stats")[0])

    for wanted in (first.key, first.key[:8], "mine"):
        shown = query("show", wanted)
        assert [entry["user_files"] for entry in shown] == [[str(tmp_path / "a.h")]] * 2
    assert re.search(f"user file +{tmp_path}/a.h", command("show", "mine")[0])
    assert command("show", "xyz", status=1) == (
        "",
        "hotjit: error: no entry has the key or the name 'xyz'\n",
    )


def test_verify_removes_the_damaged_and_fails_once():
    good, bad = Path(build(1).path), Path(build(2).path)
    bad.write_bytes(b"x" + bad.read_bytes()[1:])
    output, errors = command("verify", status=1)
    assert output.startswith("verified 2 entries")
    assert f"'{bad}' is damaged, and was removed" in errors
    assert (good.exists(), bad.exists()) == (True, False)
    assert query("verify")["problems"] == []


def test_prune_takes_a_size():
    size = [os.path.getsize(build(n).path) for n in (1, 2)][1]
    assert query("prune")["entries"] == 0
    assert "the size is 'much'" in command("prune", "--size", "much", status=1)[1]
    assert query("prune", "--size", size)["entries"] == 2
    assert names() == ["m2"]


def test_clear_removes_only_what_hotjit_made(empty_cache):
    entry = Path(build(1).path)
    places = ["notes", "v2/entries/a.so", "v1/notes", "v1/tmp/notes", "v1/locks/notes"]
    foreign = [*(empty_cache / place for place in places), entry.with_name("mine.so")]
    for path in foreign:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        os.utime(path, (0, 0))
    assert query("clear")["entries"] == 2
    assert entries(empty_cache, "") == [foreign[-1]]
    assert all(path.exists() for path in foreign)
    stats = query("stats")
    assert (stats["size"], stats["misses"]) == (0, 0)


def test_a_later_versions_entries_are_used_if_they_can_be_and_left_whole_if_not(empty_cache):
    info = build(1)
    body, sizes, manifest = cache.read_entry(info.path)
    os.unlink(info.path)
    unreadable = [
        cache.write_entry(empty_cache, info.key, content)
        for content in (
            cache.encode_entry(body, sizes, manifest, version=2),
            cache.encode_entry(body, sizes, manifest | {"requires": ["a new idea"]}),
        )
    ]
    rebuilt = build(1)
    assert rebuilt.miss_reason == "the cached entry is for another version of hotjit"
    assert query("verify")["problems"] == []
    assert all(path.exists() for path in unreadable)

    os.unlink(rebuilt.path)
    content = cache.encode_entry(body, sizes, manifest | {"a new field": [1, 2]})
    extended = cache.write_entry(empty_cache, info.key, content)
    assert hotjit.load_inline(returning(1)).info.path == str(extended)


def test_a_hit_opens_only_its_own_entry_and_the_journal(empty_cache):
    """So its cost cannot depend on how many other entries there are."""
    code = """
        import ctypes, os, struct, sys, hotjit
        libc, opened = ctypes.CDLL(None), set()
        watcher = libc.inotify_init1(os.O_NONBLOCK)
        folders = [folder for folder, _, _ in os.walk(sys.argv[1])]
        watched = {libc.inotify_add_watch(watcher, os.fsencode(f), 0x20): f for f in folders}
        assert hotjit.load_inline(sys.argv[2]).info.cache_hit
        events = os.read(watcher, 1 << 20)
        while events:
            watch, _, _, size = struct.unpack_from("iIII", events)
            name = events[16 : 16 + size].rstrip(b"\\0").decode()
            opened.add(os.path.join(watched[watch], name).rstrip("/").removesuffix(".stamps"))
            events = events[16 + size :]
        print(*sorted(opened))"""
    path = Path([build(n) for n in (1, 2, 3)][1].path)
    opened = cache.run(python(code, empty_cache, returning(2)))[0].split()
    assert opened == [str(path.parent), str(path), str(empty_cache / "v1/journal")]
