"""The headers that a source includes are precompiled, and the source means what it did."""

import ctypes
import os
import time

import hotjit
import numpy as np
import pytest
import torch
from support import toolkit
from support.cache import LOAD, entries
from support.libraries import BULK, REPORT, is_precompiled, make_library, preludes
from support.processes import run_python

BIG = "#pragma once\n" + BULK
OWN = "#ifndef OWN_H\n#define OWN_H\n{}\n#endif // OWN_H\n"


@pytest.mark.parametrize(
    ("start", "own_header", "flags"),
    [
        ("#include <lib/big.h>", "", ""),
        ('/* #include <no>\n*/ // A comment.\n  #  include "lib/big.h" // Another.', "", ""),
        ("#define TILE (4 * 8)\n#undef UNHEARD_OF\n#include <lib/big.h>", "", "-DOTHER=2"),
        ('#include "own.h"', "#include <lib/big.h>\nstruct Own {};", ""),
        ('#include "own.h"\n#include <lib/big.h>', "struct Own {};\nint declared(Own);", ""),
        ('#include <map>\n#include "own.h"\n#include <lib/big.h>', "#include <set>\nint a;", ""),
        ("#ifdef WANTED\n#include <lib/big.h>\n#endif", "", "-DWANTED"),
        ("#include <lib/version.h>\n#if VERSION > 1\n#include <lib/big.h>\n#endif", "", ""),
        ("#include <lib/version.h>\n#include NAME_OF_BIG", "", ""),
        ("#include <lib/unguarded.h>", "", ""),
        ("#include <lib/big.h>\n#ifndef filler_1\n#define filler_1 1\n#endif", "", ""),
        ("#include <cassert>\n#pragma GCC diagnostic push\n#include <lib/big.h>", "", ""),
        ("", "", "-include lib/big.h"),
        ("", "\ufeff#include <lib/big.h>\r\n", "-include own.h"),
    ],
)
def test_a_library_is_precompiled_however_it_is_reached(tmp_path, start, own_header, flags):
    version = "#define VERSION 2\n#define NAME_OF_BIG <lib/big.h>"
    make_library(tmp_path, big=BIG, unguarded="#include <lib/bulk.h>", bulk=BULK, version=version)
    mark = "\ufeff" if own_header.startswith("\ufeff") else ""
    (tmp_path / "own.h").write_text(mark + OWN.format(own_header.removeprefix(mark)))
    source = start + "\nint f() { return filler_7(); }" + REPORT
    module = hotjit.load_inline(
        source, functions="f", extra_include_paths=tmp_path, extra_cflags=flags
    )
    assert module.f() == 7
    assert is_precompiled(module.info.log)


@pytest.mark.parametrize(
    ("argument", "header"),
    [
        ("cpp_sources", "immintrin.h"),
        ("cpp_sources", "iostream"),
        ("cuda_sources", "cuda_fp16.h"),
        ("cuda_sources", "mma.h"),
    ],
)
def test_the_systems_and_the_toolkits_headers_are_precompiled(argument, header):
    info = hotjit.build_inline(**{argument: f"#include <{header}>" + REPORT}, arch="sm_90")
    assert is_precompiled(info.log)


# Each is a library's header, and a source in which f() would be wrong, or would not compile, if the
# header simply went first.
ORDER_MATTERS = {
    "a later overload": (
        "inline int pick(double) { return 1; }",
        "int pick(int) { return 2; }\nint f() { return pick(.5); }\n#include <lib/a.h>",
    ),
    "a later overload in a namespace": (
        "namespace std { inline int abs(const char*) { return 1; } }",
        "#include <cstdlib>\nnamespace { struct Any { Any(const char*) {} }; }\n"
        "int abs(Any) { return 2; }\n"
        'int f() { using std::abs; using ::abs; return abs(""); }\n#include <lib/a.h>',
    ),
    "a later overload in an unnamed namespace": (
        "namespace { int pick(double) { return 1; } }",
        "int pick(int) { return 2; }\nint f() { return pick(.5); }\n#include <lib/a.h>",
    ),
    "an earlier overload": (
        "inline int pick(double) { return 1; }\ninline int picked() { return pick(1); }",
        "int pick(int) { return 2; }\n#include <lib/a.h>\nint f() { return picked(); }",
    ),
    "a hook that a template looks for": (
        "template <class T> auto use(T x) -> decltype(hook(x)) { return hook(x); }\n"
        "inline int use(...) { return 1; }",
        "int hook(int) { return 2; }\n#include <lib/a.h>\nint f() { return use(0); }",
    ),
    "a hook that comes by a using-declaration": (
        "template <class T> auto use(T x) -> decltype(hook(x)) { return hook(x); }\n"
        "inline int use(...) { return 1; }",
        "namespace own { int hook(int) { return 2; } }\nusing own::hook;\n"
        "#include <lib/a.h>\nint f() { return use(0); }",
    ),
    "an operator that a template looks for": (
        "template <class T> auto use(T x) -> decltype(!x) { return !x; }\n"
        "inline int use(...) { return 1; }",
        "namespace own { struct A {}; }\nint operator!(own::A) { return 2; }\n"
        "#include <lib/a.h>\nint f() { return use(own::A()); }",
    ),
    "a declaration in the library's namespace": (
        "namespace lib { inline int pick(double) { return 1; } inline int g() { return pick(1); }}",
        "namespace lib { int pick(int) { return 2; } }\n#include <lib/a.h>\n"
        "int f() { return lib::g(); }",
    ),
    "a type that the library needs": (
        "inline int size() { return sizeof(real); }",
        "typedef short real;\n#include <lib/a.h>\nint f() { return size(); }",
    ),
    "an earlier using-directive": (
        "inline int pick(double) { return 1; }\ninline int picked() { return pick(1); }",
        "namespace own { int pick(int) { return 2; } }\nusing namespace own;\n"
        "#include <lib/a.h>\nint f() { return picked(); }",
    ),
    "a later using-directive": (
        "namespace lib { inline int pick(int) { return 1; } }\nusing namespace lib;",
        "int pick(double) { return 2; }\nint f() { return pick(1); }\n#include <lib/a.h>",
    ),
    "a name that becomes ambiguous": (
        "namespace { const int value = 1; }",
        "const int value = 2;\nint f() { return value; }\n#include <lib/a.h>",
    ),
    "a later macro that is tested": (
        "#define LATER",
        "#ifdef LATER\nint f() { return 1; }\n#else\nint f() { return 2; }\n#endif\n"
        "#include <lib/a.h>",
    ),
    "a later macro that is expanded": (
        "#define two one",
        "enum { one = 1 };\nint f() { int one = 1, two = 2; return two; }\n#include <lib/a.h>",
    ),
    "a macro that the library replaces": (
        "#undef VALUE\n#define VALUE 2",
        "#define VALUE 1\n#include <lib/a.h>\nint f() { return VALUE; }",
    ),
    "a macro that the library expands": (
        "inline int value() { return VALUE; }",
        "#define INNER 2\n#define VALUE INNER\n#include <lib/a.h>\n#undef INNER\n"
        "int f() { return value(); }",
    ),
    "a default that comes with other lines": (
        "inline int value() { return VALUE; }",
        "#ifndef VALUE\n#define VALUE 1\n#define MORE 1\n#endif\n#include <lib/a.h>\n"
        "int f() { return value() + MORE; }",
    ),
    "a variadic macro": (
        "inline int value() { return LAST(1, 0, 2) + NAMED(0, 0); }",
        "#define LAST(a, ...) (__VA_ARGS__)\n#define NAMED(all...) (all)\n#include <lib/a.h>\n"
        "int f() { return value(); }",
    ),
    "a header that is read twice": (
        "int NAME = 1;",
        "#define NAME a\n#include <lib/a.h>\n#undef NAME\n#define NAME b\n#include <lib/a.h>\n"
        "int f() { return a + b; }",
    ),
    "an earlier packing": (
        "struct Packed { char a; char b[1]; int none[0]; };",
        "#pragma pack(1)\n#include <lib/a.h>\nint f() { return sizeof(Packed); }",
    ),
    "a later packing": (
        "#pragma pack(1)",
        "struct A { char a; short b; };\n#include <lib/a.h>\nint f() { return alignof(A); }",
    ),
    "an include in a namespace": (
        "#pragma once\nconst int value = 2;",
        "const int value = 1;\nnamespace in {\n#include <lib/a.h>\n}\n"
        "int f() { return in::value; }",
    ),
    "an include in an initialiser": (
        "2",
        "int value =\n#include <lib/a.h>\n;\nint f() { return value; }",
    ),
    "a header of the user's that both include": (
        '#include "own.h"\ninline int value() { return kOwn; }',
        '#define OWN 2\n#include "own.h"\n#undef OWN\n#define OWN 1\n#include <lib/a.h>\n'
        "int f() { return value(); }",
    ),
    "a condition that looks like a guard": (
        "#define HAS_IT\n#ifndef VALUE\n#define VALUE 2\n#endif",
        '#include <lib/a.h>\n#include "unless.h"\nint f() { return VALUE; }',
    ),
    "a guard that the library tests": (
        "#ifdef EMPTY_H\nconst int value = 1;\n#else\nconst int value = 2;\n#endif",
        '#include <lib/a.h>\n#include "empty.h"\nint f() { return value; }',
    ),
}


@pytest.mark.parametrize("case", ORDER_MATTERS)
def test_a_source_means_what_it_does_under_gcc(tmp_path, case):
    header, source = ORDER_MATTERS[case]
    make_library(tmp_path, a=header, b="#undef VALUE\n#define VALUE 1")
    (tmp_path / "unless.h").write_text("#ifndef HAS_IT\n#include <lib/b.h>\n#endif\n")
    (tmp_path / "own.h").write_text("#pragma once\nconst int kOwn = OWN;\n")
    (tmp_path / "empty.h").write_text("#ifndef EMPTY_H\n#define EMPTY_H\n#endif\n")
    (tmp_path / "f.cc").write_text(source + "\n")
    library = tmp_path / "f.so"
    toolkit.run("g++", "-shared", "-fPIC", f"-I{tmp_path}", tmp_path / "f.cc", "-o", library)
    module = hotjit.load_inline(source, functions="f", extra_include_paths=tmp_path)
    assert module.f() == ctypes.CDLL(library)._Z1fv() == 2


def test_an_error_in_a_library_is_reported_each_time(tmp_path):
    make_library(tmp_path, a="int broken = ;")
    for _ in range(2):
        with pytest.raises(hotjit.CompileError, match=r"lib/a\.h:1:14: .*expected expression"):
            hotjit.build_inline("\n#include <lib/a.h>", extra_include_paths=tmp_path)


def test_a_sweep_makes_a_prelude_only_for_each_value_that_the_headers_see(empty_cache, tmp_path):
    make_library(tmp_path, a="#define PASTE(a, b) a##b\nconst int seen = PASTE(SE, EN);")
    source = "#define OWN {}\n#include <lib/a.h>\nint f() {{ return seen + OWN + BLOCK + _N_; }}"

    def f(own, flags):
        options = {"extra_include_paths": tmp_path, "extra_cflags": flags}
        return hotjit.load_inline(source.format(own), **options).f()

    for n in range(3):
        assert f(n, f"-DSEEN=100 -DBLOCK={n} -D_N_={n}") == 100 + 3 * n
    count = len(preludes())
    assert f(0, "-D_N_=0 -UUNHEARD_OF -DBLOCK=0 -DSEEN=1 -USEEN -DSEEN=100") == 100
    assert (len(preludes("a.h")), len(preludes())) == (1, count)
    assert f(0, "-DSEEN=200 -DBLOCK=0 -D_N_=0") == 200
    assert (len(preludes("a.h")), len(preludes())) == (2, count + 1)


def test_a_library_that_is_being_edited_is_read_anew_and_not_precompiled(empty_cache, tmp_path):
    source = "#include <lib/a.h>\nint f() { return value; }"
    for value in range(3):
        make_library(tmp_path, a=f"#include <iostream>\nconst int value = {value};")
        module = hotjit.load_inline(source + REPORT, extra_include_paths=tmp_path)
        assert module.f() == value
        assert is_precompiled(module.info.log), "what it includes is still stable"
    assert len(preludes("a.h")) == 1


def test_a_new_header_that_hides_a_precompiled_one_takes_its_place(tmp_path):
    folders = [tmp_path / "first", make_library(tmp_path / "second", a="const int value = 1;")]
    source = "#include <lib/a.h>\n#include <stack>\nint f() { return value + MORE; }"
    options = {"extra_include_paths": folders, "extra_cflags": "-DMORE=0"}
    assert hotjit.load_inline(source, **options).f() == 1
    make_library(folders[0], a="const int value = 2;")
    assert hotjit.load_inline(source, **options).f() == 2


def test_a_header_beside_the_source_wins_over_the_search_path(tmp_path):
    folders = [make_library(tmp_path / name, a=f"const int value = {name};") for name in "12"]
    (folders[1] / "f.cc").write_text('#include "lib/a.h"\nint f() { return value; }')
    assert hotjit.load(folders[1] / "f.cc", extra_include_paths=folders).f() == 2


def test_a_write_to_a_tensor_in_a_library_is_seen_by_autograd(tmp_path):
    make_library(tmp_path, a="inline void clear(hotjit::Tensor x) { *(float*)x.data_ptr() = 0; }")
    source = "#include <lib/a.h>\nvoid f(hotjit::Tensor x) { clear(x); }"
    x = torch.ones(1)
    hotjit.load_inline(source, extra_include_paths=tmp_path).f(x)
    assert (x.item(), x._version) == (0, 1)


def test_a_prelude_is_checked_once_and_again_when_it_has_changed(empty_cache):
    run_python(LOAD, "int f() { return 1; }")
    (prelude,) = entries(empty_cache, ".pch")
    time.sleep(2.1)  # until its stamp can be trusted
    run_python(LOAD, "int f() { return 2; }")
    assert len(prelude.with_suffix(".pch.stamps").read_text()) == 64
    before = prelude.stat()
    with prelude.open("r+b") as file:
        file.seek(before.st_size // 2)
        file.write(bytes(4096))
    os.utime(prelude, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert run_python(LOAD, "int f() { return 3; }").startswith("3 ")
    assert not prelude.exists()


def test_eigen_is_precompiled_and_computes_what_numpy_does():
    source = """#include <Eigen/Dense>
        double determinant(hotjit::Tensor x) {
          return Eigen::Map<const Eigen::Matrix4d>(x.data<const double>()).determinant();
        }"""
    # Where ./dev puts Eigen, from Debian or from conda-forge.
    folders = [f"{root}/include/eigen3" for root in ("/usr", os.environ.get("LLVM_ROOT", "/usr"))]
    module = hotjit.load_inline(source + REPORT, extra_include_paths=folders)
    x = np.random.default_rng(0).random((4, 4))
    assert module.determinant(x) == pytest.approx(np.linalg.det(x))
    assert is_precompiled(module.info.log)


def test_counter_goes_on_counting_after_a_precompiled_header(tmp_path):
    (tmp_path / "lib").mkdir()
    for i in range(40):
        (tmp_path / f"lib/h{i}.h").write_text(f"constexpr int c{i} = __COUNTER__;")
    source = """#include <lib/h0.h>
        #include <lib/h1.h>
        #define ENDS_THE_GROUP
        #include <lib/h2.h>
        int f() { return c1 * 100 + c2 * 10 + __COUNTER__; }"""
    assert hotjit.load_inline(source, extra_include_paths=tmp_path).f() == 123
