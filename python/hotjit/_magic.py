"""The `%%hotjit` cell magic."""

import argparse
import re
import shlex
import sys
from typing import Any, NoReturn

from IPython.core.error import UsageError

from hotjit._build import load_inline
from hotjit._errors import CompileError
from hotjit._module import Module, core_of

_COMMENT_OR_STRING = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"', re.DOTALL)
_GPU_CODE = re.compile(r"\b__(?:global|device)__\b|<<<")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"%%hotjit: {message}")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        usage="%%%%hotjit [VARIABLE] [OPTION...] [COMPILER FLAG...]",
        description="Compile a cell of C++, CUDA or HIP, and define its functions and kernels in "
        "the notebook. With VARIABLE, define only that, as the module.",
        add_help=False,
        allow_abbrev=False,
    )
    parser.add_argument("--arch", action="append", help="a GPU target, such as sm_90 or gfx942")
    parser.add_argument("--backend", choices=("cuda", "hip"), help="for a cell without kernels")
    parser.add_argument("--device-compiler", default="auto", help="nvrtc, hiprtc or clang")
    parser.add_argument(
        "--function", dest="functions", action="append", metavar="NAME", help="one to export"
    )
    parser.add_argument("--check-bounds", action="store_true", help="check Accessors' indices")
    parser.add_argument("--name", help="a label for listings")
    parser.add_argument("--verbose", action="store_true", help="print the compilers' warnings")
    return parser


def _load(words: list[str], cell: str) -> Module:
    known, rest = _parser().parse_known_args(words)
    options, flags = vars(known), shlex.join(rest)
    source = "\n" + cell  # so that errors count lines as the notebook does
    if known.backend or known.arch or _GPU_CODE.search(_COMMENT_OR_STRING.sub(" ", cell)):
        return load_inline(cuda_sources=source, extra_cuda_cflags=flags, **options)
    return load_inline(source, extra_cflags=flags, **options)


def _define(shell: Any, module: Module, defined: dict[str, object]) -> None:
    """Make a variable of each function. `defined` has those that earlier cells have made."""
    core = core_of(module)
    for name, reason in core.left_out().items():
        is_stale = name in defined and shell.user_ns.get(name) is defined.pop(name)
        if is_stale:
            shell.drop_by_id({name: shell.user_ns[name]})
        # Nobody expects a helper to be exported, so it is mentioned only if it hides an older one.
        if is_stale or not core.is_helper(name):
            removal = " The earlier one is removed." * is_stale
            print(f"%%hotjit: '{name}' is left out: {reason}.{removal}", file=sys.stderr)
    functions = {name: module[name] for name in dir(module) if name in module}
    defined |= functions
    shell.push(functions)


def load_ipython_extension(shell: Any) -> None:
    defined: dict[str, object] = {}

    def run_cell(line: str, cell: str) -> None:
        try:
            words = shlex.split(line)
        except ValueError as error:
            raise UsageError(f"%%hotjit: {error}") from None
        variable = words.pop(0) if words and not words[0].startswith("-") else None
        if variable is not None and not variable.isidentifier():
            raise UsageError(f"%%hotjit: {variable!r} is not a name for a variable")
        try:
            module = _load(words, cell)
        except CompileError as error:
            # IPython shows this in place of our frames, which say nothing about the cell.
            lines = [f"CompileError: {error}"]
            vars(error)["_render_traceback_"] = lines.copy
            raise
        if variable is None:
            _define(shell, module, defined)
        else:
            shell.push({variable: module})

    run_cell.__doc__ = _parser().format_help()
    shell.register_magic_function(run_cell, "cell", "hotjit")
