"""The choice among GCC installations, in a made-up root that borrows this machine's headers."""

import platform
from pathlib import Path

import hotjit
import pytest
from hotjit import _core

TRIPLE = f"{platform.machine()}-linux-gnu"


def add_gcc(root, version, has_headers):
    folder = root / "lib/gcc" / TRIPLE / version
    folder.mkdir(parents=True)
    (folder / "crtbegin.o").touch()
    if has_headers:
        info = hotjit.build_inline("int f() { return 1; }")
        inputs = _core.Cache.inputs_of(info.path)["toolchain_files"]
        for header, place in (("vector", "c++"), ("bits/c++config.h", f"{TRIPLE}/c++")):
            real = next(path for path in inputs if path.endswith("/" + header))
            (root / "include" / place).mkdir(parents=True, exist_ok=True)
            (root / "include" / place / version).symlink_to(real.removesuffix(header))


def test_the_newest_gcc_that_has_its_cpp_headers_is_chosen(tmp_path):
    for version, has_headers in (("9", True), ("10", True), ("98", False), ("99", False)):
        add_gcc(tmp_path, version, has_headers)
    (tmp_path / "include/c++/98").mkdir()  # as a removed package may leave it
    module = hotjit.load_inline(
        "int f() { return std::vector<int>(3).size(); }", extra_cflags=f"--gcc-toolchain={tmp_path}"
    )
    assert (module.f(), module.info.log) == (3, "")
    inputs = _core.Cache.inputs_of(module.info.path)
    files = inputs["toolchain_files"] + inputs["user_files"]
    (vector,) = [Path(path) for path in files if path.endswith("/vector")]
    assert vector.is_relative_to(tmp_path)
    assert vector.parent.name == "10"


def test_missing_cpp_headers_are_named_and_c_does_without(tmp_path):
    add_gcc(tmp_path, "99", has_headers=False)
    flag = f"--gcc-toolchain={tmp_path}"
    with pytest.raises(hotjit.CompileError, match=r"C\+\+ headers are missing.*install g\+\+"):
        hotjit.load_inline("int f() { return 1; }", extra_cflags=flag)
    (tmp_path / "plain.c").write_text("int f(void) { return 1; }")
    assert hotjit.load(tmp_path / "plain.c", extra_cflags=flag).f() == 1


def test_missing_c_headers_are_named(tmp_path):
    with pytest.raises(hotjit.CompileError, match="system's C headers are missing"):
        hotjit.load_inline("int f() { return 1; }", extra_cflags=f"--sysroot={tmp_path}")
