"""A module's request, made to mean the same in a process with another working directory."""

import os
import re
import shlex
from typing import Any

_PATHS = ("files", "extra_include_paths")
_FLAGS = ("extra_cflags", "extra_cuda_cflags", "extra_ldflags")
_OPTION = re.compile(
    r"(-I|-L|-isystem=?|-iquote|-idirafter|-include=?|--[a-z-]+-(?:path|include)=)?"
)


def _anchor(word: str, directory: str) -> str:
    """Make the path in a flag absolute, if it has one."""
    option = _OPTION.match(word)
    start = option.end() if option else 0
    path = os.path.join(directory, word[start:])
    is_path = word[start:] and not word[start:].startswith("-") and os.path.exists(path)
    return word[:start] + path if is_path else word


def _anchor_all(element: str, directory: str) -> str:
    # A path with spaces in it may be passed bare.
    is_one_path = os.path.exists(os.path.join(directory, re.sub("^-[IL]", "", element)))
    words = [element] if is_one_path else shlex.split(element)
    # The word after these is a macro or a library, even if a file has its name.
    anchored = [
        word if before in ("-D", "-U", "-l") else _anchor(word, directory)
        for before, word in zip(["", *words], words, strict=False)
    ]
    return element if anchored == words else shlex.join(anchored)


def portable(options: dict[str, Any], directory: str) -> dict[str, Any]:
    """`directory` is the working directory that the options were given in."""
    result = options | {"build_directory": "", "verbose": False}
    result.pop("package_directories", None)
    for name in set(_PATHS) & set(options):
        result[name] = [os.path.join(directory, os.fsdecode(path)) for path in options[name]]
    if options.get("prebuilt"):
        result["prebuilt"] = os.path.join(directory, os.fsdecode(options["prebuilt"]))
    for name in set(_FLAGS) & set(options):
        result[name] = [_anchor_all(os.fsdecode(flags), directory) for flags in options[name]]
    return result
