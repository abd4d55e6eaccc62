"""torch 2.7 put new parameters among the old ones, so a position means what the installed says."""

import functools
import re
from collections.abc import Callable
from pathlib import Path
from typing import ParamSpec, TypeVar

import torch

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")

_LOADERS = Path(torch.__file__).parent / "utils/cpp_extension.py"
_SAME_IN_ALL_RELEASES = 3


@functools.cache
def _installed_names(file: Path, function: str) -> list[str] | None:
    """They come from its text: the module is slow to import, and `install` replaces its loaders."""
    import ast

    try:
        found = re.search(rf"^def {function}\(.*?:$", file.read_text("utf-8"), re.M | re.S)
        definition = ast.parse(found[0] + " pass").body[0] if found else None
    except (OSError, SyntaxError):
        return None
    if not isinstance(definition, ast.FunctionDef):
        return None
    return [parameter.arg for parameter in definition.args.posonlyargs + definition.args.args]


def in_installed_order(loader: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """Make `loader` read positional arguments as the installed torch's function of its name."""
    title = loader.__name__
    call: Callable[..., _Result] = loader

    @functools.wraps(loader)
    def reordering(*args: _Parameters.args, **kwargs: _Parameters.kwargs) -> _Result:
        names = _installed_names(_LOADERS, title) if len(args) > _SAME_IN_ALL_RELEASES else None
        if names is None:
            return call(*args, **kwargs)
        if len(args) > len(names):
            raise TypeError(f"{title}() takes {len(names)} positional arguments, got {len(args)}")
        return call(**dict(zip(names, args, strict=False)), **kwargs)

    return reordering
