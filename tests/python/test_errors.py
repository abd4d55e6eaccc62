"""What a user sees when a build or a call fails."""

import pickle

import hotjit
import pytest


def failure(*sources, **options):
    with pytest.raises(hotjit.CompileError) as caught:
        hotjit.load_inline(*sources, **options)
    return caught.value


def place(error):
    """The first diagnostic's place, once the message is seen to lead with it and its caret."""
    file, line, column, message = error.diagnostics[0]
    headline, source, caret = str(error).splitlines()[:3]
    assert headline == f"{file}:{line}:{column}: error: {message}"
    assert caret.endswith("^")
    return file, line, source[len(caret) - 1 :]


def test_the_first_error_leads_with_its_element_line_and_caret():
    error = failure(
        ["int a() { int x; return x; }", "\nint b() {\n\t/* é */ return oops;\n}"],
        extra_cflags="-Wall",
    )
    assert place(error) == ("cpp_sources[1]", 3, "oops;")
    assert "uninitialized" in error.log
    assert "uninitialized" not in str(error)


def test_an_error_inside_a_library_template_is_placed_at_the_users_line():
    error = failure("struct A {};\nvoid f(A* a) {\n  std::sort(a, a + 2);\n}")
    assert place(error) == ("cpp_sources[0]", 3, "sort(a, a + 2);")
    assert "invalid operands" in error.diagnostics[0].message


def test_an_error_in_a_users_header_names_that_header(tmp_path):
    (tmp_path / "bad.h").write_text("\nint x = oops;\n")
    error = failure('#include "bad.h"', extra_include_paths=[tmp_path])
    assert place(error) == (str(tmp_path / "bad.h"), 2, "oops;")


@pytest.mark.parametrize(
    "source", ["int f() {\n  return 1;\n\n", "namespace a {\nint b;", "\nstruct A {}"]
)
def test_an_unfinished_source_is_blamed_at_its_end(source):
    error = failure(source)
    assert place(error) == ("cpp_sources[0]", 2, "")
    assert "hotjit_generate" not in error.log


def test_an_unknown_function_gets_a_suggestion():
    error = failure("int other();\nint add_one(int a) { return a; }", functions=["other", "add_on"])
    assert place(error) == ("functions[1]", 1, "add_on")
    assert "did you mean 'add_one'?" in str(error)
    assert "cpp_sources[0]:2:5: note" in str(error)


def test_a_bad_instantiation_is_blamed_on_the_name():
    error = failure("template <class T> void f() {}", functions="f<flaot>")
    assert place(error) == ("functions[0]", 1, "flaot>")


@pytest.mark.parametrize(
    ("declaration", "at", "reason"),
    [
        ("void f(int a, A b) {}", "b) {}", "parameter 'b' is a 'A', which cannot be passed"),
        ("void f(int& out) {}", "out) {}", "pass it by value"),
        ("void f(float** rows) {}", "rows) {}", "cannot be passed"),
        ("A f() { return {}; }", "f() { return {}; }", "its result, 'A', cannot be returned"),
        ("void f(int, ...) {}", "f(int, ...) {}", "variable number"),
        ("template <class T> void f(T); template <int> void f();", "f();", "it is overloaded"),
        ("void f(int) {} void f(float) {}", "f(float) {}", "overloaded"),
        ("int f;", "f;", "not a function"),
    ],
)
def test_a_signature_that_cannot_be_bound_is_blamed(declaration, at, reason):
    error = failure("struct A { ~A() {} };\n" + declaration, functions="f")
    assert place(error) == ("cpp_sources[0]", 2, at)
    assert reason in error.diagnostics[0].message


def test_an_undefined_symbol_is_blamed_where_it_is_used():
    error = failure("int helper(int);\nint f() {\n  return helper(1);\n}")
    assert place(error) == ("cpp_sources[0]", 3, "helper(1);")
    assert "undefined symbol 'helper(int)'" in str(error)


def test_an_exported_function_with_no_definition_is_blamed_where_it_is_declared():
    assert place(failure("\nint f(int);", functions="f")) == ("cpp_sources[0]", 2, "f(int);")


def test_bad_inline_assembly_is_an_error_and_not_a_crash():
    assert place(failure('void f() {\n  asm("nonsense");\n}'))[:2] == ("cpp_sources[0]", 2)


@pytest.mark.parametrize(
    ("header", "entry_point"),
    [("torch/extension.h", "hotjit.torch"), ("tvm/ffi/function.h", "hotjit.tvm_ffi")],
)
def test_another_packages_header_names_its_entry_point(header, entry_point):
    assert f"{entry_point}.load_inline" in failure(f"#include <{header}>").diagnostics[0].message


def test_an_error_in_a_kernel_is_reported_once_at_its_line():
    source = "void host() {}\n__global__ void k(float* x) {\n  x[0] = oops;\n}"
    error = failure(None, ["// first", source], arch=["sm_80", "sm_90"])
    assert place(error) == ("cuda_sources[1]", 3, "oops;")
    assert len(error.diagnostics) == 1


def test_an_undefined_device_function_is_blamed():
    error = failure(
        None,
        "\n__device__ int helper();\n__global__ void k(int* x) { *x = helper(); }",
        arch="sm_90",
    )
    assert place(error) == ("cuda_sources[0]", 2, "helper();")


def test_a_kernel_that_calls_a_host_function_is_refused():
    source = "int host() { return 1; }\n__global__ void k(int* x) { *x = host(); }"
    assert place(failure(None, source, arch="sm_90")) == ("cuda_sources[0]", 2, "host(); }")


def test_a_compile_error_pickles():
    error = failure("oops")
    copy = pickle.loads(pickle.dumps(error))
    assert isinstance(copy, RuntimeError)
    assert (str(copy), copy.diagnostics, copy.log) == (str(error), error.diagnostics, error.log)


@pytest.mark.parametrize(
    ("statement", "error", "message"),
    [
        ('throw std::runtime_error("boom")', RuntimeError, "^boom$"),
        ('throw std::invalid_argument("bad")', ValueError, "^bad$"),
        ("std::vector<int>().at(1)", IndexError, "range_check"),
        ("throw std::bad_alloc()", MemoryError, "bad_alloc"),
        ('throw "text"', RuntimeError, "^text$"),
        ("throw 1", RuntimeError, "no std::exception"),
        ('throw std::runtime_error("\\xff")', RuntimeError, r"\\xff"),
        (
            'HOTJIT_CHECK(1 > 2) << "size " << 3u << \' \' << 1.5 << std::string("!")',
            RuntimeError,
            r"^cpp_sources\[0\]:1: check failed: 1 > 2: size 3 1.5!$",
        ),
        ("int n = 0; HOTJIT_CHECK_EQ(++n, 2)", RuntimeError, r"\+\+n == 2 \(1 vs. 2\)$"),
    ],
)
def test_a_cpp_exception_becomes_a_python_one(statement, error, message):
    with pytest.raises(error, match=message):
        hotjit.load_inline(f"void f() {{ {statement}; }}").f()


def test_a_check_that_holds_evaluates_no_message_and_steals_no_else():
    source = """int f(bool flag) {
        int n = 0;
        if (flag) HOTJIT_CHECK(std::is_same_v<int, int>) << ++n; else n = 10;
        if (flag) HOTJIT_CHECK_LE(1, 2) << ++n; else n += 10;
        return n;
    }"""
    module = hotjit.load_inline(source)
    assert (module.f(True), module.f(False)) == (0, 20)


def test_a_kernel_among_the_cpp_sources_is_told_where_it_belongs():
    with pytest.raises(hotjit.CompileError, match=r"^[^\n]*GPU code belongs in cuda_sources"):
        hotjit.load_inline("__global__ void k() {}")


def test_a_module_that_does_not_load_raises_a_plain_runtime_error_that_the_package_can_tell():
    with pytest.raises(RuntimeError, match="cannot load the module") as not_loaded:
        hotjit.load_inline("int fail() { throw 1; } static int a = fail();")
    module = hotjit.load_inline('void f() { throw std::runtime_error("cannot load the module"); }')
    with pytest.raises(RuntimeError) as thrown:
        module.f()
    assert not_loaded.type is thrown.type is RuntimeError
    assert hotjit._core.is_load_error(not_loaded.value)
    assert not hotjit._core.is_load_error(thrown.value)
