"""A loaded module and its kernels, as Python objects."""

from __future__ import annotations

from hotjit import _core
from hotjit._loaded import Loaded

TYPE_CHECKING = False
if TYPE_CHECKING:
    import inspect
    from collections.abc import Callable, Sequence
    from typing import Any


class Kernel:
    """A `__global__` function: `kernel[grid, block, shared_bytes=0, stream=None](*args)`."""

    def __init__(self, function: _core.Function | _core.Template) -> None:
        self._function = function
        self._builtin = function.builtin()
        self.__name__ = self._builtin.__name__
        self.__doc__ = self._builtin.__doc__

    def __getitem__(self, launch: tuple[Any, ...]) -> Callable[..., None]:
        return self._function.configure(launch)

    def configure(
        self,
        grid: int | Sequence[int],
        block: int | Sequence[int],
        shared_bytes: int = 0,
        stream: object = None,
        *,
        cooperative: bool = False,
        cluster: int | Sequence[int] | None = None,
    ) -> Callable[..., None]:
        """As `kernel[...]`, for a cooperative launch or one with clusters of that many blocks."""
        subscript = grid, block, shared_bytes, stream
        return self._function.configure_fully(subscript, bool(cooperative), cluster)

    def __call__(self, *args: object, **kwargs: object) -> None:
        """Raise the error that says how to launch a kernel."""
        self._builtin()

    @property
    def info(self) -> _core.BuildInfo:
        """That of its library, which for a later instantiation is not the module's."""
        if isinstance(self._function, _core.Template):
            raise AttributeError(f"{self.__name__} is a template; ask one of its instantiations")
        loaded: Loaded = self._function.module
        return loaded.core.instantiate(self.__name__, []).info

    @property
    def __signature__(self) -> inspect.Signature:
        import inspect

        return inspect.signature(self._builtin)

    def __reduce__(self) -> tuple[Any, ...]:
        return _bind, (self._function.module, self.__name__)

    def __repr__(self) -> str:
        return f"<hotjit kernel {self.__name__}>"


def check_launch(name: str, is_kernel: bool, launch: object) -> None:
    """Raise TypeError unless the user gave a `launch` function for a kernel, and only for one."""
    if is_kernel != (launch is not None):
        need = "is a kernel, so it needs" if is_kernel else "is no kernel, so it takes no"
        raise TypeError(f"{name} {need} launch=")


def configure_launch(kernel: Kernel, launch: Any) -> Callable[..., None]:
    """`launch` is what a user's `launch` function has returned."""
    if isinstance(launch, dict):
        return kernel.configure(**launch)
    return kernel[tuple(launch) if isinstance(launch, list) else launch]


def _bind(loaded: Loaded, name: str) -> Any:
    function = loaded.find(name)
    return Kernel(function) if function.is_kernel else function.builtin()


def callable_of(function: object) -> _core.Function | _core.Template | None:
    """Return what is behind a module's function or kernel, or None for anything else."""
    core = function._function if isinstance(function, Kernel) else getattr(function, "__self__", 0)
    return core if isinstance(core, (_core.Function, _core.Template)) and core.module else None


def loaded_of(module: Module) -> Loaded:
    """This is no attribute of Module, since any name there could hide one of its functions."""
    loaded: Loaded = vars(module)["_Module__loaded"]
    return loaded


def core_of(module: Module) -> _core.JitModule:
    return loaded_of(module).core


class Module:
    """Compiled code. Its functions and kernels are attributes, or items for other names."""

    def __init__(self, loaded: Loaded) -> None:
        self.__loaded = loaded
        self.__bound: dict[str, Any] = {}

    @property
    def info(self) -> _core.BuildInfo:
        """Where the module is in the cache, and how it got there."""
        return self.__loaded.core.info

    def __getitem__(self, name: str) -> Any:
        if not isinstance(name, str):
            raise TypeError(f"a module is indexed by a function's name, got {type(name).__name__}")
        if name not in self.__bound:
            try:
                # Threads that race must all get the same object.
                self.__bound.setdefault(name, _bind(self.__loaded, name))
            except ValueError as error:
                raise KeyError(str(error)) from None
        return self.__bound[name]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_Module__"):  # an instance whose __init__ has not run
            raise AttributeError(name)
        try:
            function = self.__dict__[name] = self[name]
        except KeyError as error:
            raise AttributeError(error.args[0]) from None
        return function

    def __contains__(self, name: object) -> bool:
        return name in self.__loaded.names()

    def __dir__(self) -> list[str]:
        return ["info", *self.__loaded.names()]

    def __reduce__(self) -> tuple[Any, ...]:
        return Module, (self.__loaded,)

    def __repr__(self) -> str:
        label = self.__loaded.name or self.info.key
        return f"<hotjit module {label}: {', '.join(self.__loaded.names())}>"
