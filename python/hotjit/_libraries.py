"""What differs between tensor libraries, for the extension.

No library is imported here. Each is taken from `sys.modules` once one of its objects turns up.
"""

from __future__ import annotations

import sys
from keyword import iskeyword

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Protocol

    class Tensor(Protocol):
        """What is used here of a hotjit.Tensor."""

        dtype: str
        device: str


_DLPACK_VERSION = (1, 3)
_NO_SYNCHRONISATION = -1


class Library:
    """Any DLPack producer. Devices and dtypes come as hotjit spells them."""

    is_numpy = False
    has_stream = False
    torch_version: Any = None

    def export(self, tensor: Any, stream: int | None) -> Any:
        """Return a DLPack capsule, whose data is ready on `stream`."""
        options = {} if stream is None else {"stream": stream}
        try:
            return tensor.__dlpack__(max_version=_DLPACK_VERSION, **options)
        except TypeError:  # from before DLPack 1.0
            return tensor.__dlpack__(**options)

    def empty(self, shape: list[int], dtype: str, device: str, stream: int | None) -> Any:
        """Allocate with `stream` current, if it is given. Return None to let hotjit allocate."""
        return None

    def has_dtype(self, dtype: str) -> bool:
        """Whether it can hold such a result. Asked if it has DLPack's C exchange API."""
        return True

    def adopt(self, tensor: Tensor, example: Any) -> Any:
        """Return `tensor` as the type of `example`, where that is possible."""
        if hasattr(example, "__array_namespace__"):
            return _unless_converted(tensor, example.__array_namespace__())
        if _is_subclass(type(example), "tvm_ffi", "Tensor"):
            return sys.modules["tvm_ffi"].from_dlpack(tensor)
        return tensor


class NumPy(Library):
    is_numpy = True

    def __init__(self, numpy: Any) -> None:
        self._numpy = numpy

    def empty(self, shape: list[int], dtype: str, device: str, stream: int | None) -> Any:
        if device != "cpu" or dtype not in self._numpy.sctypeDict:
            return None
        return self._numpy.empty(shape, dtype)

    def adopt(self, tensor: Tensor, example: Any) -> Any:
        if tensor.device != "cpu" or not hasattr(self._numpy, tensor.dtype):
            return tensor
        return self._numpy.from_dlpack(tensor)


class Torch(Library):
    has_stream = True

    def __init__(self, torch: Any) -> None:
        self._torch = torch
        self.torch_version = torch.version

    def current_stream(self, index: int) -> int:
        return int(self._torch.cuda.current_stream(index).cuda_stream)

    def export(self, tensor: Any, stream: int | None) -> Any:
        # Unlike __dlpack__, this touches no stream and does not mind which device is current.
        return self._torch.utils.dlpack.to_dlpack(tensor.detach())

    def empty(self, shape: list[int], dtype: str, device: str, stream: int | None) -> Any:
        torch = self._torch
        kind, _, index = device.partition(":")
        if kind not in ("cpu", "cuda", _gpu_kind(torch)) or not hasattr(torch, dtype):
            return None
        place = "cpu" if kind == "cpu" else f"cuda:{index}"
        if stream is None:
            return torch.empty(shape, dtype=getattr(torch, dtype), device=place)
        # ExternalStream(0) would take a new stream from torch's pool.
        cuda = torch.cuda
        current = cuda.ExternalStream(stream, place) if stream else cuda.default_stream(place)
        with cuda.stream(current):
            return torch.empty(shape, dtype=getattr(torch, dtype), device=place)

    def has_dtype(self, dtype: str) -> bool:
        return hasattr(self._torch, dtype)

    def adopt(self, tensor: Tensor, example: Any) -> Any:
        return self._torch.from_dlpack(tensor) if self.has_dtype(tensor.dtype) else tensor


class CuPy(Library):
    has_stream = True

    def __init__(self, cupy: Any) -> None:
        self._cupy = cupy

    def current_stream(self, index: int) -> int:
        return int(self._cupy.cuda.get_current_stream(index).ptr)

    def export(self, tensor: Any, stream: int | None) -> Any:
        return super().export(tensor, _NO_SYNCHRONISATION)

    def empty(self, shape: list[int], dtype: str, device: str, stream: int | None) -> Any:
        kind, _, index = device.partition(":")
        if (
            kind not in ("cuda", "rocm", "cuda_managed")
            or dtype not in sys.modules["numpy"].sctypeDict
        ):
            return None
        cuda = self._cupy.cuda
        with cuda.Device(int(index)):
            if stream is None:
                return self._cupy.empty(shape, dtype)
            with cuda.ExternalStream(stream):
                return self._cupy.empty(shape, dtype)

    def adopt(self, tensor: Tensor, example: Any) -> Any:
        return tensor if tensor.device == "cpu" else _unless_converted(tensor, self._cupy)


def _unless_converted(tensor: Tensor, namespace: Any) -> Any:
    """Hand `tensor` to a library, but keep it as it is if that would change its dtype.

    JAX without x64 accepts int64 and float64, and silently makes them 32 bits wide.
    """
    try:
        adopted = namespace.from_dlpack(tensor)
    except (BufferError, RuntimeError, TypeError):
        if hasattr(namespace, tensor.dtype):
            raise
        return tensor
    # Libraries spell a dtype "float32" or "library.float32". Any other spelling says nothing, and
    # is taken to mean that there was no conversion.
    name = str(getattr(adopted, "dtype", "")).rpartition(".")[2]
    is_other = name != tensor.dtype and name.startswith(("int", "uint", "float", "complex"))
    return tensor if is_other else adopted


def _is_subclass(cls: type, package: str, name: str) -> bool:
    base = getattr(sys.modules.get(package), name, None)
    return isinstance(base, type) and issubclass(cls, base)


def is_numpy_scalar(cls: type) -> bool:
    """Newer releases give their scalars `__dlpack__`, but here they are numbers and no tensors."""
    return _is_subclass(cls, "numpy", "generic")


def library_of(cls: type) -> Library:
    for package, name, library in (
        ("numpy", "ndarray", NumPy),
        ("torch", "Tensor", Torch),
        ("cupy", "ndarray", CuPy),
    ):
        if _is_subclass(cls, package, name):
            return library(sys.modules[package])
    return Library()


def _gpu_kind(torch: Any) -> str:
    # torch calls its AMD GPUs "cuda" too.
    return "cuda" if getattr(torch.version, "hip", None) is None else "rocm"


def _torch_with_gpu() -> Any:
    torch = sys.modules.get("torch")
    # Another thread may be in the middle of importing it.
    is_initialized = getattr(getattr(torch, "cuda", None), "is_initialized", None)
    return torch if is_initialized is not None and is_initialized() else None


def torch_gpu() -> str | None:
    """Return torch's current GPU, if the program has already initialised one."""
    torch = _torch_with_gpu()
    return None if torch is None else f"{_gpu_kind(torch)}:{torch.cuda.current_device()}"


def torch_stream(is_rocm: bool, index: int) -> int:
    torch = _torch_with_gpu()
    if torch is None or is_rocm != (_gpu_kind(torch) == "rocm"):
        return 0
    return Torch(torch).current_stream(index)


def bump_version(tensor: Any) -> None:
    # Releases before 2.1 have no such function.
    increment = getattr(getattr(sys.modules["torch"], "_C", None), "_increment_version", None)
    if increment is not None and not tensor.is_inference():
        sys.modules["torch"].autograd.graph.increment_version(tensor)


def is_cut_from_graph(result: Any) -> bool:
    """Whether the result of a call holds a tensor that could have had a gradient, and has none."""
    if not sys.modules["torch"].is_grad_enabled():
        return False
    if isinstance(result, (list, tuple)):
        return any(map(is_cut_from_graph, result))
    dtype = str(getattr(result, "dtype", ""))
    is_differentiable = "float" in dtype or "complex" in dtype
    return is_differentiable and not getattr(result, "requires_grad", False)


def address_of(value: Any) -> int | None:
    """Return the address that a stream, a c_void_p or an integer stands for."""
    protocol = getattr(value, "__cuda_stream__", None)
    if protocol is not None:
        _, handle = protocol() if callable(protocol) else protocol
        return address_of(handle)
    cls = type(value)
    if _is_subclass(cls, "ctypes", "c_void_p"):
        return value.value or 0
    # Older releases of torch and CuPy have streams without __cuda_stream__.
    if cls.__module__.startswith("torch.") and hasattr(value, "cuda_stream"):
        return int(value.cuda_stream)
    if cls.__module__.startswith("cupy.cuda.stream"):
        return int(value.ptr)
    is_tensor = hasattr(cls, "__dlpack__") and not is_numpy_scalar(cls)
    is_integer = hasattr(cls, "__index__") and cls is not bool and not is_tensor
    return int(value.__index__()) if is_integer else None


def fields_of(value: Any) -> dict[str, Any] | None:
    """Return the named fields of a mapping, a named tuple or a dataclass."""
    if hasattr(type(value), "__dataclass_fields__"):
        names = [field.name for field in sys.modules["dataclasses"].fields(value)]
    elif isinstance(value, tuple) and hasattr(value, "_fields"):
        names = value._fields
    else:
        return dict(value) if hasattr(type(value), "keys") else None
    # A field that C++ calls `in` can only be `in_` here.
    return {
        name[:-1] if name.endswith("_") and iskeyword(name[:-1]) else name: getattr(value, name)
        for name in names
    }


def dtype_name(value: Any) -> str | None:
    if _is_subclass(type(value), "torch", "dtype"):
        return str(value).removeprefix("torch.")
    if isinstance(value, type) and (
        hasattr(value, "dtype") or value in (bool, int, float, complex)
    ):
        numpy = sys.modules.get("numpy")  # np.float32 and jnp.float32 are classes
        value = value if numpy is None else numpy.dtype(value)
    if _is_subclass(type(value), "numpy", "dtype"):
        return str(value.name if value.isnative else value.str)
    return None


def device_name(value: Any) -> str | None:
    cls = type(value)
    if _is_subclass(cls, "torch", "device"):
        if value.type != "cuda":
            return str(value.type)
        kind = _gpu_kind(sys.modules["torch"])
        return f"{kind}:{value.index}" if value.index is not None else torch_gpu() or f"{kind}:0"
    if _is_subclass(cls, "cupy.cuda", "Device"):
        return f"{'rocm' if sys.modules['cupy.cuda'].runtime.is_hip else 'cuda'}:{value.id}"
    if _is_subclass(cls, "jax", "Device"):
        if value.platform != "gpu":
            return str(value.platform)
        kind = "rocm" if "rocm" in value.client.platform_version else "cuda"
        return f"{kind}:{value.local_hardware_id}"
    return None
