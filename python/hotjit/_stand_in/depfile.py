"""Writes the rule that tells make or ninja which files an object depends on."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from hotjit import _core
from hotjit._loaded import package_directories
from hotjit._stand_in.command import Command

_SYSTEM_FOLDERS = ("/usr/include/", "/usr/local/include/", "/usr/lib/gcc/")


def escape(path: str) -> str:
    return re.sub(r"(\\*)([ \t])", r"\1\1\\\2", path).replace("#", r"\#").replace("$", "$$")


def write(command: Command, source: str, output: str, headers: Iterable[str]) -> None:
    wanted = command.dependencies
    named = [os.path.abspath(path) + "/" for flag, path in command.search_paths if flag != "-I"]
    if sysroot := _core.find_sysroot(package_directories()):
        named.append(sysroot + "/")
    system = () if wanted.has_system_headers else (*_SYSTEM_FOLDERS, *named)
    listed = [
        escape(path)
        for path in dict.fromkeys(headers)
        if not (system and os.path.normpath(path).startswith(system))
    ]
    targets = " ".join(wanted.targets) or escape(output)
    text = " \\\n ".join([f"{targets}: {escape(source)}", *listed]) + "\n"
    if wanted.has_empty_rules:
        text += "".join(f"{path}:\n" for path in listed)
    Path(wanted.file or os.path.splitext(output)[0] + ".d").write_bytes(os.fsencode(text))
