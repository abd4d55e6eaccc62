"""Flags, include paths, libraries and the other arguments of load_inline."""

import hotjit
import pytest
from support import toolkit


def test_macros_and_flags_reach_the_compiler():
    source = """
        #ifndef __OPTIMIZE__
        std::string f() { return GREETING + std::to_string(N + __cplusplus); }
        #endif"""
    flags = ["-DN=1 -std=c++20", "", "-DGREETING='\"hi there \"'", "-O3", "-O0\n"]
    assert hotjit.load_inline(source, extra_cflags=flags).f() == "hi there 202003"


def test_a_macro_that_the_preludes_headers_test_takes_effect():
    source = "bool strict() {\n#ifdef _GLIBCXX_DEBUG_VECTOR\nreturn true;\n#endif\nreturn false; }"
    assert not hotjit.load_inline(source).strict()
    assert hotjit.load_inline(source, extra_cflags="-D_GLIBCXX_DEBUG").strict()


def test_a_users_header_can_shadow_one_of_the_preludes(tmp_path):
    (tmp_path / "cfloat").write_text("#include_next <cfloat>\n#define SHADOWED 5\n")
    source = "int f() { return SHADOWED; }"
    assert hotjit.load_inline(source, extra_include_paths=tmp_path).f() == 5


def test_openmp_runs_on_several_threads():
    source = """
        #include <omp.h>
        int threads() {
          int count = 0;
          #pragma omp parallel num_threads(3) reduction(+ : count)
          count += 1;
          return count;
        }"""
    flags = ["-fopenmp", "-march=native", "-ffast-math"]
    assert hotjit.load_inline(source, extra_cflags=flags).threads() == 3


@pytest.mark.parametrize("how", ["object", "shared by path", "shared by name"])
def test_the_users_libraries_link_and_load(tmp_path, how):
    folder = tmp_path / "odd $name #1"
    folder.mkdir()
    name = "seven" + how.replace(" ", "")
    (folder / "seven.cc").write_text(f"int {name}() {{ return 7; }}")
    output = folder / ("seven.o" if how == "object" else f"lib{name}.so")
    kind = ["-c"] if how == "object" else ["-shared", f"-Wl,-soname,{output.name}"]
    toolkit.run("g++", "-fPIC", *kind, folder / "seven.cc", "-o", output)
    flags = [f"-L{folder}", f"-l{name}"] if how == "shared by name" else [output]
    assert hotjit.load_inline(f"int {name}();", functions=name, extra_ldflags=flags)[name]() == 7


def test_the_build_directory_gets_sources_and_library_even_on_a_hit(tmp_path, unseen):
    for folder in (tmp_path / "miss", tmp_path / "hit"):
        hotjit.build_inline("int f() { return 1; }" + unseen, build_directory=folder)
        assert "::f()" in (folder / "cpp_sources.cc").read_text()
        assert (folder / "module.so").read_bytes().startswith(b"\x7fELF")


def test_warnings_are_in_the_log_and_verbose_prints_them(capfd, unseen):
    source = "int f() { int unused; return 1; }" + unseen
    assert "unused variable" in hotjit.build_inline(source, extra_cflags="-Wall").log
    assert capfd.readouterr().err == ""
    hotjit.build_inline(source, extra_cflags="-Wall", name="label", verbose=True)
    printed = capfd.readouterr().err
    assert "cpp_sources[0]:1:15: warning: unused variable" in printed
    assert "label: cache hit" in printed


def test_werror_does_not_trip_over_generated_code():
    source = "int f(int a = 1); int f(int a) { return a; }"
    assert hotjit.load_inline(source, extra_cflags="-Wall -Wextra -pedantic -Werror").f() == 1


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"cpp_sources": None}, ValueError, "no source"),
        ({"cpp_sources": [1]}, TypeError, "cpp_sources takes strings, got int"),
        ({"cpp_sources": "int a;\0"}, ValueError, r"cpp_sources\[0\] holds a NUL"),
        ({"functions": "f(); int g"}, ValueError, "not the name of a function"),
        ({"backend": "metal"}, ValueError, "unknown backend 'metal'"),
        ({"device_compiler": "gcc"}, ValueError, "unknown device_compiler 'gcc'"),
        ({"extra_cflags": "-fno-such-thing"}, hotjit.CompileError, "-fno-such-thing"),
        ({"extra_cflags": "-o out"}, hotjit.CompileError, "'-o'"),
        ({"extra_ldflags": "-lno_such_library"}, hotjit.CompileError, "no_such_library"),
        ({"release_gil": "g"}, ValueError, "no function 'g'"),
    ],
)
def test_a_bad_argument_is_named(arguments, error, message):
    with pytest.raises(error, match=message):
        hotjit.load_inline(**{"cpp_sources": "void f() {}"} | arguments)


def test_a_bad_file_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.cc"):
        hotjit.load(tmp_path / "absent.cc")
    with pytest.raises(ValueError, match=r"expected a \.c,"):
        hotjit.load(tmp_path / "notes.txt")
    with pytest.raises(TypeError, match=r"use hotjit\.load"):
        hotjit.load_inline(tmp_path / "file.cc")


@pytest.mark.parametrize("is_relative", [False, True])
def test_a_file_that_inline_assembly_embeds_is_followed(tmp_path, monkeypatch, is_relative):
    name = "data" if is_relative else tmp_path / "data"
    source = f"""asm(R"(.pushsection .rodata; blob: .incbin "{name}"; .popsection)");
        extern "C" const char blob;
        int first() {{ return blob; }}"""
    for value in (1, 2):
        folder = tmp_path / str(value) if is_relative else tmp_path
        folder.mkdir(exist_ok=True)
        monkeypatch.chdir(folder)
        (folder / "data").write_bytes(bytes([value]))
        assert hotjit.load_inline(source).first() == value
