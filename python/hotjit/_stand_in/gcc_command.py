"""Reads g++'s command line."""

from collections.abc import Iterator, Sequence

from hotjit._stand_in.command import CPP_SUFFIXES, Command, Unsupported, read_words
from hotjit._stand_in.depfile import escape

_LINK_OPTIONS = ("-L", "-l", "-Xlinker", "-z", "-u")
# Their value is joined to them, or is the next word.
_WITH_VALUE = (
    *("-o", "-x", "-MF", "-MT", "-MQ", "-D", "-U", "-I"),
    *("-isystem", "-iquote", "-idirafter", "-include", *_LINK_OPTIONS),
)
_ONLY_FOR_LINK = ("-Wl,", "-shared", "-static", "-rdynamic", "-pie", "-no-pie", "-fuse-ld=")
_ALSO_FOR_LINK = (
    "-pthread",
    *("-fopenmp", "-Ofast", "-ffast-math", "-funsafe-math-optimizations", "-flto"),
    "-nostdlib",
    "-nodefaultlibs",
    "-nostartfiles",
    "--sysroot",
)
# They write other things than an object, ask about g++ itself, or need its own code generator.
_GCC_ONLY = ("-E", "-S", "-r", "-v", "-###", "-H", "-p", "-pg", "-ansi", "-undef", "-time")
_GCC_ONLY_PREFIXES = (
    *("-M", "-Wp,", "-Wa,-a", "-Xpreprocessor", "-Xassembler", "-B", "-T", "-d", "-aux-info"),
    *("-specs", "-print-", "--print-", "--help", "--version", "--coverage", "-save-temps"),
    *("-fsyntax-only", "-fdump-", "-fopt-info", "-fstack-usage", "-fcallgraph-info", "-fmodules"),
    *("-gsplit-dwarf", "-ftest-coverage", "-fprofile", "-fsanitize", "-nostdinc", "-imacros"),
)
# g++ compiles a .c file as C++.
_SUFFIXES = dict.fromkeys((*CPP_SUFFIXES, ".c"), False)


def _expand(words: Sequence[str], depth: int = 0) -> Iterator[str]:
    for word in words:
        if word.startswith("@"):
            yield from _expand(read_words(word[1:], depth), depth + 1)
        else:
            yield word


def _add_option(name: str, value: str, command: Command) -> None:
    if name == "-o":
        command.output = value
    elif name == "-MF":
        command.dependencies.file = value
    elif name in ("-MT", "-MQ"):
        command.dependencies.targets.append(value if name == "-MT" else escape(value))
    elif name in ("-I", "-isystem"):
        command.search_paths.append((name, value))
    elif name in ("-L", "-l"):
        command.link.append(name + value)
    elif name in _LINK_OPTIONS:
        command.link += ["-Xlinker", value] if name == "-Xlinker" else [f"-Wl,{name},{value}"]
    else:
        command.cpp_flags += [name, value]


def _add_flag(flag: str, command: Command) -> None:
    if flag == "-c":
        command.only_compiles = True
    elif flag in ("-MD", "-MMD"):
        command.dependencies.is_wanted = True
        command.dependencies.has_system_headers = flag == "-MD"
    elif flag == "-MP":
        command.dependencies.has_empty_rules = True
    elif flag in _GCC_ONLY or flag.startswith(_GCC_ONLY_PREFIXES):
        raise Unsupported(flag)
    elif flag == "-s" or flag.startswith(_ONLY_FOR_LINK):
        command.link.append(flag)
    else:
        command.cpp_flags.append(flag)
        if flag.startswith(_ALSO_FOR_LINK):
            command.link.append(flag)


def add_words(given: Sequence[str], command: Command) -> None:
    language = None
    words = _expand(given)
    for word in words:
        name = next((name for name in _WITH_VALUE if word.startswith(name)), None)
        if word == "-" or not word.startswith("-"):
            command.add_input(word, language, _SUFFIXES)
        elif word == "--param":
            command.cpp_flags.append(f"{word}={next(words, '')}")
        elif name is None or word in _GCC_ONLY:
            _add_flag(word, command)
        elif (value := word[len(name) :] or next(words, None)) is None:
            raise ValueError(f"missing argument to '{word}'")
        elif name != "-x":
            _add_option(name, value, command)
        elif value in ("c++", "none"):
            language = None if value == "none" else value
        else:
            raise Unsupported(f"-x {value}", "hotjit compiles only C++ here")


def read(words: Sequence[str]) -> Command:
    command = Command()
    add_words(words, command)
    return command
