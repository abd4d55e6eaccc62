"""The `sysroot` extra. tests/python/test_system_headers.py has the errors for when it is absent."""

import json
import platform
import re
import shutil
import sysconfig
import zipfile
from pathlib import Path

import pytest
from support import toolkit
from support.docs import ROOT

# C needs no precompiled headers, so each of these builds is quick.
GLIBC = "#include <features.h>\nint minor_version(void) { return __GLIBC_MINOR__; }"
LOAD_GLIBC = """
import hotjit, json, sys
module = hotjit.load("glibc.c", extra_cflags=sys.argv[1:], extra_ldflags=sys.argv[1:])
print(json.dumps([module.minor_version(), module.info.cache_hit]))"""
SYSTEMS = int(platform.libc_ver()[1].split(".")[1])

LIBRARIES = r"""
#include <cuchar>
#include <ctime>
#include <dlfcn.h>
#include <emmintrin.h>
#include <pthread.h>
#include <zlib.h>
static std::string greeting = std::string(20, 'a') + "b";
int gcc() { return _GLIBCXX_RELEASE; }
bool works(double eight) {
  volatile _Float16 half = eight;
  std::timespec now;
  std::mbstate_t state{};
  char32_t letter;
  pthread_t thread;
  pthread_create(&thread, nullptr, [](void*) -> void* { return &(greeting += 'c'); }, nullptr);
  pthread_join(thread, nullptr);
  try {
    return greeting.at(22);
  } catch (const std::out_of_range&) {
    return greeting.substr(19) == "abc" && std::cbrt(half * 1.0) == 2 &&
           dlsym(RTLD_DEFAULT, "puts") &&
           std::timespec_get(&now, TIME_UTC) && std::mbrtoc32(&letter, "x", 1, &state) == 1 &&
           _mm_cvtsd_f64(_mm_set1_pd(eight)) == 8 && crc32(0, (Bytef*)"a", 1) == 0xe8b7be43;
  }
}"""


@pytest.fixture
def load_glibc(run_bare, tmp_path):
    (tmp_path / "glibc.c").write_text(GLIBC)
    return lambda *flags, **options: run_bare("python", "-c", LOAD_GLIBC, *flags, **options)


def test_its_wheel_is_small_and_holds_its_licences():
    (wheel,) = ROOT.glob("dist/hotjit_sysroot-*-manylinux_2_34_x86_64.whl")
    assert wheel.stat().st_size < 10_000_000
    with zipfile.ZipFile(wheel) as archive:
        names = [name for name in archive.namelist() if ".dist-info/licenses/" in name]
        texts = " ".join(" ".join(archive.read(name).decode() for name in names).split())
    for title in (
        "GNU LESSER GENERAL PUBLIC LICENSE Version 2.1",
        "GNU GENERAL PUBLIC LICENSE Version 2,",
        "GNU GENERAL PUBLIC LICENSE Version 3,",
        "GCC RUNTIME LIBRARY EXCEPTION",
    ):
        assert title in texts


@pytest.mark.parametrize(
    ("library", "prefix", "newest"),
    [
        ("libc.so.6", "GLIBC_2", 34),
        ("libstdc++.so.6", "GLIBCXX_3.4", 29),
        ("libgcc_s.so.1", "GCC", 7),
    ],
)
def test_it_offers_no_symbol_that_the_oldest_system_lacks(packages, library, prefix, newest):
    (path,) = packages.glob(f"hotjit_sysroot/lib/gcc/*/*/{library}")
    symbols = toolkit.run("nm", "--dynamic", "--defined-only", path)
    assert max(map(int, re.findall(rf"@{prefix}[._](\d+)", symbols))) == newest


def test_it_is_used_while_any_part_of_the_system_is_missing(load_glibc):
    assert load_glibc() == [SYSTEMS, False]
    # The system's entry read none of these headers, and must miss all the same.
    assert load_glibc(hide=["/usr/include/c++"]) == [34, False]
    for part in ("/usr/include", "/usr/include/linux", "/usr/lib/gcc"):
        assert load_glibc(hide=[part]) == [34, True]
    assert load_glibc() == [SYSTEMS, True]


def test_entries_survive_a_move_of_it_and_not_a_change(load_glibc, packages, tmp_path):
    assert load_glibc(hide=["/usr/include"]) == [34, False]
    moved = tmp_path / "it's $moved, ü"
    shutil.copytree(packages / "hotjit_sysroot", moved)
    assert load_glibc(HOTJIT_SYSROOT=str(moved)) == [34, True]
    with (moved / "x86_64-linux-gnu/include/features.h").open("a") as header:
        header.write("#undef __GLIBC_MINOR__\n#define __GLIBC_MINOR__ 7\n")
    assert load_glibc(HOTJIT_SYSROOT=str(moved)) == [7, False]


def test_flags_that_name_a_gcc_or_a_sysroot_win(load_glibc, packages):
    forced = {"HOTJIT_SYSROOT": str(packages / "hotjit_sysroot")}
    gcc = Path(toolkit.run("g++", "-print-libgcc-file-name").strip()).parent
    for flag in ("--sysroot=/", "--gcc-toolchain=/usr", f"--gcc-install-dir={gcc}"):
        assert load_glibc(flag, **forced)[0] == SYSTEMS
    assert load_glibc("-isystem", "/usr/include", **forced)[0] == 34


def test_it_supplies_the_c_library_to_a_gcc_that_flags_name(load_glibc, can_hide):
    if not can_hide:
        pytest.skip("this needs the right to make a mount namespace")
    gcc = Path(toolkit.run("g++", "-print-libgcc-file-name").strip()).parent
    assert load_glibc(f"--gcc-install-dir={gcc}", hide=["/usr/include"])[0] == 34


def test_the_usual_libraries_and_the_systems_others_work(run_bare):
    code = """
import hotjit, json, sys
module = hotjit.load_inline(
    sys.argv[1], extra_cflags="-march=native -mno-f16c -I/usr/include",
    extra_ldflags="-lm -lpthread -pthread -ldl -lrt -lutil -lstdc++ -lstdc++fs -lresolv -lz")
print(json.dumps([module.gcc(), module.works(8), open("/proc/self/maps").read()]))"""
    gcc, works, mapped = run_bare("python", "-c", code, LIBRARIES, hide=["/usr/lib/gcc"])
    assert (gcc, works) == (11, True)
    assert "hotjit_sysroot" not in mapped


def test_the_stand_in_for_gcc_links_a_program(run_bare, no_headers, tmp_path):
    (tmp_path / "a.cc").write_text(
        "#include <cstdio>\n#include <cstdlib>\n"
        'int main() { try { throw 4; } catch (int n) { std::atexit([] { std::puts("2"); });'
        ' std::printf("%d", n); } }'
    )
    code = """
import json, subprocess, sys
cxx = lambda *words: subprocess.check_output([sys.executable, "-m", "hotjit", "c++", *words])
cxx("-MMD", "-c", "a.cc"), cxx("a.o", "-o", "a")
print(json.dumps(cxx("-dumpversion").decode()))"""
    assert run_bare("python", "-c", code, hide=no_headers) == "11.0.0\n"
    assert json.loads(toolkit.run(tmp_path / "a")) == 42
    assert (tmp_path / "a.d").read_text() == "a.o: a.cc\n"


def test_both_drop_ins_build_and_catch_their_packages_errors(run_bare):
    code = """
import json, sys
sys.path.append(sys.argv[1])
import hotjit.torch, hotjit.tvm_ffi, torch
hotjit.torch.load_inline("ops", is_python_module=False, no_implicit_headers=True, cpp_sources='''
    #include <torch/library.h>
    std::string complain(at::Tensor x) {
      try { x.view({3}); } catch (const c10::Error& error) { return error.msg(); }
      return "";
    }
    TORCH_LIBRARY(sysroot, m) { m.def("complain", complain); }''')
ffi = hotjit.tvm_ffi.load_inline("ffi", functions=["gcc"], cpp_sources='''
    int gcc(tvm::ffi::Function callback) {
      try { callback(); } catch (const tvm::ffi::Error&) { return _GLIBCXX_RELEASE; }
      return 0;
    }''')
print(json.dumps([torch.ops.sysroot.complain(torch.ones(2)), ffi.gcc(lambda: 1 / 0)]))"""
    # Debian's python3-dev brings the C headers, and not the C++ ones.
    message, gcc = run_bare(
        "python", "-c", code, sysconfig.get_path("purelib"), hide=["/usr/include/c++"]
    )
    assert message.startswith("shape '[3]' is invalid")
    assert gcc == 11
