import re

import hotjit
import pytest
from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from support import docs
from traitlets.config import Config


@pytest.fixture
def shell(tmp_path):
    config = Config({"HistoryManager": {"enabled": False}})
    shell = InteractiveShell(config=config, ipython_dir=str(tmp_path))
    shell.run_cell("%load_ext hotjit").raise_error()
    yield shell
    shell.cleanup()


def run(shell, cell):
    shell.run_cell(cell).raise_error()
    return shell.user_ns


def test_a_cell_defines_its_functions_and_an_edit_replaces_them(shell):
    names = run(shell, "%%hotjit\nint f() { return 1; }\nint g() { return 2; }  // no __global__")
    assert (names["f"](), names["g"]()) == (1, 2)
    assert "info" not in names
    assert run(shell, "%%hotjit\nint f() { return 3; }")["f"]() == 3


def test_a_variable_gets_the_module_and_nothing_else_is_defined(shell):
    source = "template <int N> int f() { return N; }\nint g() { return 2; }"
    names = run(shell, f"%%hotjit mod --function 'f<4>' --function g\n{source}")
    assert (names["mod"]["f<4>"](), names["mod"].g()) == (4, 2)
    assert "g" not in names


def test_flags_reach_the_compiler_with_the_notebooks_variables_filled_in(shell):
    run(shell, "n = 21")
    cell = """%%hotjit -DN={n} '-DTEXT="a b"' -O1\nauto f() { return std::pair(2 * N, TEXT); }"""
    assert run(shell, cell)["f"]() == (42, "a b")


def test_a_cell_with_kernels_is_gpu_code(shell, monkeypatch):
    monkeypatch.setenv("HOTJIT_ARCH", "sm_90")
    kernel = "__global__ void k(float* x) { *x = 1; }"
    assert isinstance(run(shell, f"%%hotjit --use_fast_math\n{kernel}")["k"], hotjit.Kernel)
    module = run(shell, f"%%hotjit mod --arch sm_80\n{kernel}")["mod"]
    assert module.info.device_code("sm_80").startswith(b"\x7fELF")


def test_an_error_shows_the_cells_own_line_and_no_traceback(shell, capsys):
    error = shell.run_cell("%%hotjit\nint f() {\n  return oops;\n}").error_in_exec
    assert error.diagnostics[0].line == 3
    printed = capsys.readouterr().out
    assert "return oops;" in printed
    assert "_magic.py" not in printed


@pytest.mark.parametrize(
    ("line", "message"),
    [("a.b", "'a.b' is not a name"), ("--arch", "expected one argument"), ("'-O3", "quotation")],
)
def test_a_bad_first_line_is_a_usage_error(shell, line, message):
    with pytest.raises(UsageError, match=message):
        shell.run_cell_magic("hotjit", line, "int f() { return 1; }")


def test_the_help_lists_the_options(shell):
    assert "%%hotjit [VARIABLE]" in shell.find_cell_magic("hotjit").__doc__
    assert "--arch" in shell.find_cell_magic("hotjit").__doc__


def test_the_manuals_cell_runs(shell):
    (cell,) = docs.blocks("docs/install.md", "ipython")
    assert run(shell, cell)["scale"](21) == 42


@pytest.mark.parametrize(
    ("line", "definition", "reason"),
    [
        ("", "struct P { ~P(); }; int f(P) { return 2; }", "parameter"),
        ("", "int f() { return 2; } int f(int) { return 3; }", "it is overloaded"),
        ("", "template <int N> int f(); template <class T> int f();", "an overloaded template"),
        ("", "static int f() { return 2; }", "it is static"),
        ("", "namespace { int f() { return 2; } }", "it is in a namespace"),
        ("--function g", "int f() { return 2; }", "it is not listed"),
    ],
)
def test_a_definition_that_is_left_out_says_why_and_unbinds_the_old_one(
    shell, capsys, line, definition, reason
):
    run(shell, "%%hotjit\nint f() { return 1; }")
    assert "f" not in run(shell, f"%%hotjit {line}\n{definition} void g() {{}}")
    assert re.fullmatch(
        f"%%hotjit: 'f' is left out: .*{reason}.*removed.\n", capsys.readouterr().err
    )


def test_a_helper_is_left_out_in_silence_and_the_users_own_variable_stays(shell, capsys):
    run(shell, "%%hotjit\nint f() { return 1; }")
    run(shell, "f = 5")
    assert run(shell, "%%hotjit\nstatic int f() { return 2; }")["f"] == 5
    assert capsys.readouterr().err == ""


def test_only_what_looks_like_a_helper_is_left_out_in_silence(shell, capsys):
    cell = """%%hotjit --arch sm_90
        __device__ int on_gpu() { return 1; }
        namespace inner { int nested() { return 2; } int twin() { return 3; } }
        int twin(int**) { return 4; }
        __global__ void k(int* x) { *x = on_gpu(); }"""
    run(shell, cell)
    assert re.findall(r"'(\w+)' is left out", capsys.readouterr().err) == ["twin"]
