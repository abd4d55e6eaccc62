"""Damaged files, and folders that cannot or must not be used."""

import contextlib
import os
import random
import re
import sqlite3
import stat
from pathlib import Path

import hotjit
import pytest
from support.cache import LOAD, command, entries, query, returning, size_on_disk
from support.processes import python, run, run_python, started

# Two builds and a hit on the first, and then the folder that they went to.
THREE_LOADS = """
    import hotjit
    modules = [hotjit.load_inline(f"int f() {{ return {n}; }}") for n in (1, 2, 1)]
    print(*(f"{m.f()}:{m.info.cache_hit}" for m in modules))
    print(modules[1].info.path.split("/v1/")[0])"""


def with_mounts(script, folder, program):
    """Real mounts, which bind root too, in a namespace that only `program` sees."""
    return ["unshare", "-Urm", "sh", "-c", f'{script} && exec "$@"', folder, *program]


def assert_works_from_a_private_folder(program, tmp_path, cause, first="1:False", **environment):
    (tmp_path / "tmp").mkdir()
    output, errors = run(program, TMPDIR=tmp_path / "tmp", **environment)
    *results, folder = output.split()
    assert results == [first, "2:False", "1:True"]
    assert Path(folder).parent == tmp_path / "tmp"
    assert re.fullmatch(f"hotjit: warning: .*{cause}.*\n", errors)
    assert list((tmp_path / "tmp").iterdir()) == []


def flip_a_bit(path):
    content = bytearray(path.read_bytes() or b"\0")
    content[random.Random(len(content)).randrange(len(content))] ^= 4
    path.write_bytes(content)


DAMAGE = {
    "truncated": lambda path: os.truncate(path, path.stat().st_size // 2),
    "zeroed": lambda path: path.write_bytes(bytes(path.stat().st_size)),
    "flipped": flip_a_bit,
    "deleted": Path.unlink,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_any_file_may_be_damaged(empty_cache, damage):
    run_python(LOAD, returning(0))
    for n, pattern in enumerate(["*.so", "*.pch", "index.sqlite", "index.*", "journal", "*"], 1):
        assert run_python(LOAD, returning(0)) == "0 None"
        files = [path for path in empty_cache.rglob(pattern) if path.is_file()]
        assert files
        for path in files:
            DAMAGE[damage](path)
        assert run_python(LOAD, returning(n)).split(";")[0] == f"{n} not in the cache"
        assert run_python(LOAD, returning(0)).split()[0] == "0"
        assert query("stats")["size"] == size_on_disk(empty_cache)


def test_a_locked_index_stops_neither_listing_nor_eviction(empty_cache):
    run_python(LOAD, returning(1))
    limit = size_on_disk(empty_cache) + 1000
    with contextlib.closing(sqlite3.connect(empty_cache / "v1/index.sqlite")) as index:
        index.execute("BEGIN EXCLUSIVE")
        for n in (2, 3):
            assert run_python(LOAD, returning(n), HOTJIT_CACHE_SIZE=limit).split()[0] == str(n)
            assert size_on_disk(empty_cache) <= limit
        assert run_python(LOAD, returning(3)) == "3 None"
        assert query("stats")["hits"] == 1
    stats = query("stats")
    assert (stats["hits"], stats["misses"], stats["modules"]) == (1, 3, 1)


READ_ONLY = 'mount --bind "$0" "$0" && mount -o remount,bind,ro "$0"'


def test_a_read_only_cache_serves_hits_in_silence_and_misses_from_elsewhere(empty_cache, tmp_path):
    run_python(LOAD, returning(1))
    assert run(with_mounts(READ_ONLY, empty_cache, python(LOAD, returning(1)))) == ("1 None", "")
    listing = python("from hotjit.__main__ import main; main()", "cache", "ls")
    assert "label" in run(with_mounts(READ_ONLY, empty_cache, listing))[0]
    program = with_mounts(READ_ONLY, empty_cache, python(THREE_LOADS))
    assert_works_from_a_private_folder(program, tmp_path, "Read-only", first="1:True")


def test_a_noexec_cache_is_passed_over(empty_cache, tmp_path):
    mount = 'mount -t tmpfs -o noexec,mode=700 none "$0"'
    (tmp_path / "mount").mkdir()
    program = with_mounts(mount, tmp_path / "mount", python(THREE_LOADS))
    assert_works_from_a_private_folder(
        program, tmp_path, "noexec", HOTJIT_CACHE_DIR=tmp_path / "mount/cache"
    )


# Full from the start, too small for the prelude, and out of inodes.
@pytest.mark.parametrize("options", ["size=4k", "size=2m", "nr_inodes=4"])
def test_a_full_disk_fails_no_load(empty_cache, tmp_path, options):
    empty_cache.mkdir()
    mount = f'mount -t tmpfs -o {options},mode=700 none "$0"'
    program = with_mounts(mount, empty_cache, python(THREE_LOADS))
    assert_works_from_a_private_folder(program, tmp_path, "(No space left|is full)")


def test_a_disk_that_fills_at_any_stage_of_a_build_fails_no_load(empty_cache):
    code = """
        import os, sys, hotjit
        hotjit.build_inline("int a;")
        filler = os.open(sys.argv[1] + "/filler", os.O_WRONLY | os.O_CREAT)
        places = set()
        for pages in range(0, 40, 4):
            os.ftruncate(filler, 0)
            os.posix_fallocate(filler, 0, (os.statvfs(sys.argv[1]).f_bavail - pages) * 4096)
            if os.fork() == 0:
                module = hotjit.load_inline(f"int f() {{ return {pages}; }}")
                assert module.f() == pages
                sys.exit(10 + module.info.path.startswith(sys.argv[1]))
            places.add(os.waitstatus_to_exitcode(os.wait()[1]))
        print(sorted(places))"""
    empty_cache.mkdir()
    mount = 'mount -t tmpfs -o size=64m,mode=700 none "$0"'
    assert run(with_mounts(mount, empty_cache, python(code, empty_cache)))[0] == "[10, 11]"


def test_an_unknown_user_with_no_home_can_work(tmp_path):
    program = ["unshare", "--map-user=54321", *python(THREE_LOADS)]
    unset = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "HOTJIT_CACHE_DIR"])
    assert_works_from_a_private_folder(program, tmp_path, "no home folder", **unset)


def test_a_file_in_place_of_the_folder_is_passed_over_and_kept(empty_cache, tmp_path):
    empty_cache.write_text("mine")
    assert_works_from_a_private_folder(python(THREE_LOADS), tmp_path, "Not a directory")
    assert empty_cache.read_text() == "mine"


@pytest.mark.parametrize("levels_up", [0, 2, 4])
def test_nothing_is_loaded_from_a_folder_that_anyone_can_write(empty_cache, tmp_path, levels_up):
    path = Path(hotjit.build_inline(returning(1)).path)
    path.parents[levels_up].chmod(0o777)
    output, errors = run(python(LOAD, returning(1)))
    assert output.startswith(f"1 any user can write to '{path.parents[levels_up]}'")
    assert errors.count("hotjit: warning: any user can write") == 1
    assert "any user can write" in run(python(LOAD, returning(1)), 1, HOTJIT_NO_COMPILE=1)[1]
    assert "any user can write" in command("export", tmp_path / "bundle", status=1)[1]
    path.parents[levels_up].chmod(0o700)
    assert run_python(LOAD, returning(1)) == "1 None"


def test_an_entry_that_anyone_can_write_is_not_loaded(unseen):
    path = hotjit.build_inline(returning(1) + unseen).path
    os.chmod(path, 0o666)
    assert hotjit.load_inline(returning(1) + unseen).info.miss_reason == (
        f"any user can write to '{path}'"
    )
    assert hotjit.load_inline(returning(1) + unseen).info.cache_hit


def test_no_umask_opens_the_cache_to_others(empty_cache):
    run_python("\n    import os; os.umask(0)" + LOAD, returning(1))
    for path in (empty_cache, *empty_cache.rglob("*")):
        assert not path.stat().st_mode & (0o077 if path.is_dir() else stat.S_IWOTH), path


def test_the_private_folder_of_a_killed_process_is_removed_by_the_next(empty_cache, tmp_path):
    empty_cache.touch()
    temporary = tmp_path / "tmp"
    (temporary / "hotjit-mine").mkdir(parents=True)
    with started(
        python(LOAD + "; sys.stdout.flush(); input()", returning(1)), TMPDIR=temporary
    ) as victim:
        victim.stdout.readline()
    (left,) = temporary.glob("hotjit-*.*")
    assert (stat.S_IMODE(left.stat().st_mode), len(entries(left))) == (0o700, 1)
    run_python(LOAD, returning(1), TMPDIR=temporary)
    assert [path.name for path in temporary.iterdir()] == ["hotjit-mine"]
