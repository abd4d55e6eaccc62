"""A loaded module and its functions, as Python objects."""

from __future__ import annotations

import keyword

from hotjit import _core

TYPE_CHECKING = False
if TYPE_CHECKING:
    import inspect
    from collections.abc import Callable, Mapping
    from typing import Any

_PYTHON_LITERALS = {"true": "True", "false": "False", "nullptr": "None", "std::nullopt": "None"}


def _python_default(cpp: str) -> str:
    """Spell a C++ default argument for inspect.signature, which takes only literals."""
    if cpp.startswith('"') and cpp.count('"') == 2 and cpp.endswith('"') and "\\" not in cpp:
        return ascii(cpp[1:-1])
    number = cpp.rstrip("ULF")
    if number.lstrip("-")[:1].isdigit():
        for parse in (int, float):
            try:
                return repr(parse(number))
            except ValueError:
                continue
    return _PYTHON_LITERALS.get(cpp, "...")


class Kernel:
    """A `__global__` function: `kernel[grid, block, shared_bytes=0, stream=None](*args)`."""

    def __init__(self, function: _core.Function) -> None:
        self._function = function
        self._builtin = function.builtin()
        self.__name__ = self._builtin.__name__
        self.__doc__ = self._builtin.__doc__

    def __getitem__(self, launch: tuple[Any, ...]) -> Callable[..., None]:
        return self._function.configure(launch)

    def __call__(self, *args: object, **kwargs: object) -> None:
        """Raise the error that says how to launch a kernel."""
        self._builtin()

    @property
    def __signature__(self) -> inspect.Signature:
        import inspect

        return inspect.signature(self._builtin)

    def __repr__(self) -> str:
        return f"<hotjit kernel {self.__name__}>"


def core_of(module: Module) -> _core.JitModule:
    """This is no attribute of Module, since any name there could hide one of its functions."""
    core: _core.JitModule = vars(module)["_Module__core"]
    return core


class Module:
    """Compiled code. Its functions and kernels are attributes, or items for other names."""

    def __init__(
        self,
        core: _core.JitModule,
        name: str | None,
        docs: Mapping[str, str],
        releasing_gil: frozenset[str],
    ) -> None:
        self.__core = core
        self.__name = name
        self.__docs = docs
        self.__releasing_gil = releasing_gil
        self.__bound: dict[str, Any] = {}

    @property
    def info(self) -> _core.BuildInfo:
        """Where the module is in the cache, and how it got there."""
        return self.__core.info

    def __bind(self, name: str) -> Any:
        target = self.__core.find(name)
        keywords, spelled = [], []
        for parameter, default in target.parameters:
            keywords.append(parameter + "_" if keyword.iskeyword(parameter) else parameter)
            spelled.append(
                f"{keywords[-1]}={_python_default(default)}" if default else keywords[-1]
            )
        # A built-in function's signature is read from the start of its docstring.
        doc = f"{name}({', '.join(spelled)})\n--\n\n{self.__docs.get(name) or target.declaration}"
        function = _core.Function(target, keywords, doc, name in self.__releasing_gil)
        return Kernel(function) if target.is_kernel else function.builtin()

    def __getitem__(self, name: str) -> Any:
        if not isinstance(name, str):
            raise TypeError(f"a module is indexed by a function's name, got {type(name).__name__}")
        if name not in self.__bound:
            try:
                self.__bound[name] = self.__bind(name)
            except ValueError as error:
                raise KeyError(str(error)) from None
        return self.__bound[name]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_Module__"):  # an instance that copy or pickle is still making
            raise AttributeError(name)
        try:
            function = self.__dict__[name] = self[name]
        except KeyError as error:
            raise AttributeError(error.args[0]) from None
        return function

    def __contains__(self, name: object) -> bool:
        return name in self.__core.names()

    def __dir__(self) -> list[str]:
        return ["info", *self.__core.names()]

    def __repr__(self) -> str:
        return f"<hotjit module {self.__name or self.info.key}: {', '.join(self.__core.names())}>"
