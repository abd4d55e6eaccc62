"""Does what a command line asks, or hands it to the real compiler."""

import os
import sys
import tempfile
from collections.abc import Sequence

from hotjit import _core
from hotjit._errors import CompileError
from hotjit._stand_in import gcc_command, nvcc_command, objects, real, versions
from hotjit._stand_in.command import Command, Source, Unsupported


def _runtime_words(command: Command) -> list[str]:
    """What nvcc adds to a link."""
    if command.cuda_runtime is None:
        return []
    toolkit = real.choose_toolkit(real.find("nvcc"))
    if toolkit.problem:
        raise ValueError(toolkit.problem)
    runtimes = {
        "static": ["-lcudart_static", "-lrt", "-lpthread", "-ldl"],
        "shared": [f"-l:{os.path.basename(toolkit.runtime)}"],
        "none": [],
    }
    if command.cuda_runtime not in runtimes:
        raise Unsupported(f"-cudart {command.cuda_runtime}")
    folders = [
        f"-L{folder}{tail}" for tail in ("", "/stubs") for folder in toolkit.library_directories
    ]
    return folders + runtimes[command.cuda_runtime]


def _compile_and_link(command: Command, compiler: str | None) -> int:
    output = command.output or "a.out"
    with tempfile.TemporaryDirectory() as scratch:
        paths = {source: f"{scratch}/{n}.o" for n, source in enumerate(command.sources)}
        for source, path in paths.items():
            objects.compile_source(command, source, path, output)

        def spell(items: Sequence[str | Source]) -> list[str]:
            return [paths[item] if isinstance(item, Source) else item for item in items]

        # Other objects may need nvcc's device link.
        if command.nvcc_link and compiler is not None:
            return real.run(compiler, spell(command.nvcc_link))
        words = spell(command.link) + _runtime_words(command)
        if linker := real.find("c++"):
            return real.run(linker, [*words, "-o", output])
        objects.link(words, output)
    return 0


def _is_probe(source: Source) -> bool:
    """What CMake or autoconf learns from it must hold for the real compiler too."""
    path = os.path.abspath(source.path)
    folders = ("/CMakeFiles/CMakeScratch/", "/CMakeFiles/CMakeTmp/", "/CompilerId")
    return any(folder in f"{path}:{os.getcwd()}/" for folder in folders) or "/conftest." in path


def _do(tool: str, words: Sequence[str], compiler: str | None) -> int:
    if (version := versions.answer(tool, words, compiler)) is not None:
        print(version)
        return 0
    command = (nvcc_command if tool == "nvcc" else gcc_command).read(words)
    command.check()
    # A link, which has no sources, gains nothing from the cache.
    if compiler is not None and all(map(_is_probe, command.sources)):
        return real.run(compiler, words)
    # The build system runs one of these for each core.
    if 0 < command.threads < len(os.sched_getaffinity(0)):
        os.environ.setdefault("HOTJIT_JOBS", str(command.threads))
    if not command.only_compiles:
        return _compile_and_link(command, compiler)
    for source in command.sources:
        output = command.output or os.path.splitext(os.path.basename(source.path))[0] + ".o"
        objects.compile_source(command, source, output, output)
    return 0


def _explain(tool: str, words: Sequence[str], compiler: str | None, error: Exception) -> int:
    is_build = isinstance(error, CompileError)
    if compiler is not None and not (is_build and _core.is_switched_on("HOTJIT_NO_COMPILE")):
        # The real compiler may accept the source. If not, this is the error, long before its own.
        if is_build:
            reason = str(error).partition("\n")[0]
            print(f"hotjit: running {compiler}, because of {reason}", file=sys.stderr, flush=True)
        return real.run(compiler, words)
    if isinstance(error, CompileError) and error.log:
        sys.stderr.write(_core.color_for_stderr(error.log))
    else:
        lack = f", and there is no real {tool} to run" if isinstance(error, Unsupported) else ""
        print(f"hotjit {tool}: error: {error}{lack}", file=sys.stderr)
    return 1


def main(tool: str, words: Sequence[str]) -> int:
    compiler = real.find(tool)
    try:
        try:
            return _do(tool, words, compiler)
        except (Unsupported, OSError, RuntimeError, ValueError) as error:
            return _explain(tool, words, compiler, error)
    except KeyboardInterrupt:
        return 130
