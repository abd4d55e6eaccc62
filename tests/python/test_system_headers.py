"""The choice among GCC installations, and the errors for a system that lacks their files."""

import json
import platform
import re
import sys
import sysconfig
from pathlib import Path

import hotjit
import pytest
from hotjit import _core
from support import processes, toolkit
from support.machines import hiding

TRIPLE = f"{platform.machine()}-linux-gnu"
REMEDIES = r"apt-get install g\+\+.*'hotjit\[sysroot\]' --find-links"
LOAD = "import hotjit, sys; print(hotjit.load(sys.argv[1]).info.miss_reason)"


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
    with pytest.raises(hotjit.CompileError, match="system's C headers are missing.*" + REMEDIES):
        hotjit.load_inline("int f() { return 1; }", extra_cflags=f"--sysroot={tmp_path}")


def test_missing_link_files_are_named(tmp_path):
    (tmp_path / "plain.c").write_text("int f(void) { return 1; }")
    command = [*hiding("/usr/lib/gcc"), *processes.python(LOAD, tmp_path / "plain.c")]
    assert re.search("link files are missing.*" + REMEDIES, processes.run(command, 1)[1])


def test_installing_a_newer_gcc_causes_a_rebuild(tmp_path):
    (tmp_path / "plain.c").write_text("int f(void) { return 1; }")
    hotjit.load(tmp_path / "plain.c")
    gcc = Path(toolkit.run("g++", "-print-libgcc-file-name").strip()).parent
    # Both releases are there afterwards, so every file that the entry was built from still is.
    (tmp_path / "gcc").mkdir()
    keep = hiding(tmp_path / "gcc", f'mount --bind {gcc} "$0"')
    install = f"""cd {gcc.parent} && mkdir -p {gcc} 99/include/c++ && touch 99/include/c++/vector &&
        mount --bind {tmp_path}/gcc {gcc} && ln -s {gcc}/*.* 99"""
    command = [*keep, *hiding(gcc.parent, install), *processes.python(LOAD, tmp_path / "plain.c")]
    assert processes.run(command)[0] == "the set of system headers changed"


def test_a_wrong_sysroot_variable_is_named(tmp_path, monkeypatch, unseen):
    monkeypatch.setenv("HOTJIT_SYSROOT", str(tmp_path))
    with pytest.raises(hotjit.CompileError, match=r"HOTJIT_SYSROOT is .*'hotjit_sysroot'"):
        hotjit.load_inline("int f() { return 1; }" + unseen)


def test_a_missing_python_header_is_explained():
    with pytest.raises(hotjit.CompileError, match=r"Python\.h.*apt-get install python3-dev"):
        hotjit.load_inline("#include <Python.h>")


def test_a_torch_extension_without_pythons_headers_fails_before_any_precompiling(empty_cache):
    code = "import hotjit.torch as t; t.load_inline('a', 'void f();', 'void f() {}', functions='f')"
    pythons = sysconfig.get_path("include", "posix_prefix")
    _, errors = processes.run(
        [*hiding(pythons), *processes.python(code)], 1, TORCH_CUDA_ARCH_LIST="9.0"
    )
    assert re.search(r"needs Python\.h.*apt-get install python3-dev", errors)
    assert "precompiling" not in errors


def test_the_doctor_says_what_to_install_for_the_c_and_the_python_headers():
    pythons = sysconfig.get_path("include", "posix_prefix")
    doctor = [sys.executable, "-m", "hotjit", "doctor", "--json"]
    toolkits = {"HOTJIT_CUDA_HOME": "/none", "HOTJIT_ROCM_HOME": "/none"}
    output, _ = processes.run([*hiding(pythons), *hiding("/usr/include"), *doctor], 1, **toolkits)
    fixes = {finding["name"]: finding["fix"] for finding in json.loads(output)}
    assert re.match(REMEDIES, fixes["C++ trial"])
    assert fixes["Python headers"].startswith(f"apt-get install python3.{sys.version_info[1]}-dev")
