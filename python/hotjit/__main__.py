"""The `hotjit` command."""

import argparse
import io
import os
import shlex
import sys
from pathlib import Path

from hotjit import _build_command, _cache_commands, _core, _run
from hotjit._doctor import command as doctor
from hotjit._doctor.packages import version_of

_COMPILERS = ("nvcc", "c++")


def _config(arguments: argparse.Namespace) -> None:
    root = Path(_core.__file__).resolve().parent
    answers = {
        "cxxflags": [f"-I{root / 'include'}"],
        "ldflags": [f"-L{root / 'lib'}", f"-Wl,-rpath,{root / 'lib'}", "-lhotjit"],
        "cmake_dir": [str(root / "lib" / "cmake" / "hotjit")],
    }
    asked = [name for name in answers if getattr(arguments, name)] or ["cxxflags", "ldflags"]
    print(shlex.join(word for name in asked for word in answers[name]))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="hotjit")
    parser.add_argument("--version", action="version", version=f"hotjit {version_of('hotjit')}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    doctor.define(commands.add_parser("doctor", help="check this machine, and say what to mend"))
    config = commands.add_parser("config", help="print what a C++ program needs to use hotjit")
    config.add_argument("--cxxflags", action="store_true", help="flags for the compiler")
    config.add_argument("--ldflags", action="store_true", help="flags for the linker")
    config.add_argument("--cmake-dir", action="store_true", help="the value for hotjit_DIR")
    config.set_defaults(run=_config)
    _build_command.define(commands.add_parser("build", help="compile into the cache or a file"))
    _cache_commands.define(commands.add_parser("cache", help="list, trim or carry the cache"))
    run = commands.add_parser("run", help="run a script with torch's and TVM FFI's loaders ours")
    run.add_argument("script")
    run.add_argument("arguments", nargs=argparse.REMAINDER)
    run.set_defaults(run=lambda given: _run.run(given.script, given.arguments))
    execute = commands.add_parser("exec", help="run a command with hotjit as its nvcc and c++ too")
    execute.add_argument("command", nargs=argparse.REMAINDER)
    execute.set_defaults(run=lambda given: _run.execute(given.command))
    for name in _COMPILERS:
        commands.add_parser(name, help=f"stand in for {name}, with its command line")
    for name in ("build", "cache", "doctor", "exec"):
        commands.choices[name].set_defaults(explains_errors=True)
    parser.set_defaults(explains_errors=False)
    return parser


def _run_and_explain_errors(arguments: argparse.Namespace) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status: int = arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough. Python would flush again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    except (OSError, RuntimeError, ValueError) as error:
        message = _core.color_for_stderr(str(getattr(error, "strerror", None) or error))
        print(f"hotjit: error: {message}", file=sys.stderr)
        return 1
    return status


def main() -> None:
    # Their arguments are not argparse's to read.
    if len(sys.argv) > 1 and sys.argv[1] in _COMPILERS:
        from hotjit._stand_in.main import main as stand_in

        sys.exit(stand_in(sys.argv[1], sys.argv[2:]))
    arguments = _parser().parse_args()
    run = _run_and_explain_errors if arguments.explains_errors else arguments.run
    sys.exit(run(arguments))


if __name__ == "__main__":
    main()
