"""The stream table, from Python."""

from __future__ import annotations

from _thread import get_ident

from hotjit import _core


def _device(device: object) -> str:
    from hotjit import _libraries

    if device is None or device == "cuda":
        return _libraries.torch_gpu() or _core.current_gpu()
    name = device if isinstance(device, str) else _libraries.device_name(device)
    if name is None:
        raise TypeError(f"expected a device such as 'cuda:0', got {type(device).__name__}")
    return name


class use_stream:
    """Within this context, this thread's calls on `device` run on `stream`.

    `stream` is an int, a `c_void_p` or anything with `__cuda_stream__`. `device` is "cpu",
    "cuda:N", "rocm:N" or a library's device object, and by default the current GPU.
    """

    def __init__(self, stream: object, device: object = None) -> None:
        self._address = _core.stream_address(stream)
        self._stream = stream  # it must outlive its use
        self._device = device
        self._guards: dict[int, list[_core.StreamGuard]] = {}

    def __enter__(self) -> None:
        guard = _core.StreamGuard(self._address, _device(self._device))
        self._guards.setdefault(get_ident(), []).append(guard)

    def __exit__(self, *exception: object) -> None:
        self._guards[get_ident()].pop().close()


def current_stream(device: object = None) -> int:
    """Return this thread's entry in the stream table for `device`: 0 if it is not set."""
    return _core.current_stream(_device(device))
