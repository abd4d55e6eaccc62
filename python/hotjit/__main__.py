"""The `hotjit` command."""

import argparse
import shlex
from pathlib import Path

from hotjit import _core


def _config(arguments: argparse.Namespace) -> None:
    root = Path(_core.__file__).resolve().parent
    answers = {
        "cxxflags": [f"-I{root / 'include'}"],
        "ldflags": [f"-L{root / 'lib'}", f"-Wl,-rpath,{root / 'lib'}", "-lhotjit"],
        "cmake_dir": [str(root / "lib" / "cmake" / "hotjit")],
    }
    asked = [name for name in answers if getattr(arguments, name)] or ["cxxflags", "ldflags"]
    print(shlex.join(word for name in asked for word in answers[name]))


def main() -> None:
    parser = argparse.ArgumentParser(prog="hotjit")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    config = commands.add_parser("config", help="print what a C++ program needs to use hotjit")
    config.add_argument("--cxxflags", action="store_true", help="flags for the compiler")
    config.add_argument("--ldflags", action="store_true", help="flags for the linker")
    config.add_argument("--cmake-dir", action="store_true", help="the value for hotjit_DIR")
    config.set_defaults(run=_config)
    arguments = parser.parse_args()
    arguments.run(arguments)


if __name__ == "__main__":
    main()
