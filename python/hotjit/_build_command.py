"""`hotjit build`: compiles files into the cache, where `hotjit.load` finds them, or into a file."""

import argparse
import json

from hotjit import _build, _core


def _build_module(arguments: argparse.Namespace) -> _core.BuildInfo:
    options = _build.make_options(vars(arguments))
    if arguments.output is not None:
        return _core.build_file(options, arguments.output, arguments.instantiations or [])
    if arguments.instantiations:
        raise ValueError("--instantiate needs -o")
    return _core.build(options)


def _run(arguments: argparse.Namespace) -> int:
    info = _build_module(arguments)
    if arguments.output is None and not info.path.startswith(_core.Cache().directory + "/"):
        raise RuntimeError("the module was built, but the cache could not keep it")
    if arguments.json:
        fields = ("key", "path", "cache_hit", "miss_reason", "seconds", "device_compiler")
        print(json.dumps({field: getattr(info, field) for field in fields}, indent=2))
    else:
        outcome = "already cached" if info.cache_hit else f"built in {info.seconds:.2f} s"
        print(f"{info.key}  {outcome}  {arguments.output or info.path}")
    return 0


def define(parser: argparse.ArgumentParser) -> None:
    """An option that stands for an argument of `hotjit.load` is stored under its name."""
    parser.epilog = 'Join flags to their option with "=", as in --cflags="-O3 -DN=4".'
    parser.add_argument("files", metavar="FILE", nargs="+", help="the sources of one module")
    parser.add_argument("-o", "--output", metavar="FILE", help="also write a module file")
    parser.add_argument("--name", help="a label for listings")
    for option, argument, value, summary in (
        ("--function", "functions", "NAME", "a function to export (default: all)"),
        ("--instantiate", "instantiations", "NAME", "one for -o, such as 'scale<float>'"),
        ("--arch", "arch", "TARGET", "a GPU target, such as sm_90 or gfx942"),
        ("-I", "extra_include_paths", "FOLDER", "a folder to search for headers"),
        ("--cflags", "extra_cflags", "FLAGS", "flags for C and C++ files"),
        ("--cuda-cflags", "extra_cuda_cflags", "FLAGS", "flags for CUDA and HIP files"),
        ("--ldflags", "extra_ldflags", "FLAGS", "flags for the link"),
    ):
        parser.add_argument(option, dest=argument, metavar=value, action="append", help=summary)
    parser.add_argument("--backend", choices=("cuda", "hip"))
    parser.add_argument(
        "--device-compiler", choices=("auto", "nvrtc", "hiprtc", "clang"), default="auto"
    )
    parser.add_argument(
        "--no-follow-stream",
        dest="follow_stream",
        action="store_false",
        help="leave stream 0 as it is written",
    )
    parser.add_argument("--check-bounds", action="store_true", help="check Accessors' indices")
    parser.add_argument("--build-directory", metavar="FOLDER", help="also write the results here")
    parser.add_argument("--verbose", action="store_true", help="print the compilers' warnings")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.set_defaults(run=_run)
