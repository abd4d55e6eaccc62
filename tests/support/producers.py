"""Hand-built DLPack producers, for the GPU paths. Their data pointers are never followed."""

import contextlib
import ctypes
import types
from ctypes import POINTER, c_int, c_int32, c_int64, c_uint8, c_uint16, c_uint32, c_uint64, c_void_p

CPU, CUDA, CUDA_HOST, ROCM, CUDA_MANAGED = 1, 2, 3, 10, 13


class DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


DELETER = ctypes.CFUNCTYPE(None, c_void_p)


class Versioned(ctypes.Structure):
    _fields_ = (
        ("major", c_uint32),
        ("minor", c_uint32),
        ("context", c_void_p),
        ("deleter", DELETER),
        ("flags", c_uint64),
        ("tensor", DLTensor),
    )


class Legacy(ctypes.Structure):
    _fields_ = (("tensor", DLTensor), ("context", c_void_p), ("deleter", DELETER))


new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, ctypes.c_char_p, c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)

# What has been exported and not yet deleted, by address.
exported = {}
delete = DELETER(lambda address: exported.pop(address) and None)


class Buffer:
    """Data with null strides, of float32 by default. By itself it speaks no protocol."""

    def __init__(
        self, device=(CUDA, 0), shape=(4,), data=0x1000, offset=0, flags=0, major=1, dtype=(2, 32)
    ):
        self.device, self.flags, self.major = device, flags, major
        self.sizes = (c_int64 * len(shape))(*shape)
        self.view = DLTensor(data, *device, len(shape), *dtype, 1, self.sizes, None, offset)
        self.streams = []

    def managed(self, versioned=True):
        managed = (
            Versioned(self.major, 0, None, delete, self.flags, self.view)
            if versioned
            else Legacy(self.view, None, delete)
        )
        exported[ctypes.addressof(managed)] = (managed, self)
        return ctypes.addressof(managed)

    def capsule(self, versioned=True):
        name = b"dltensor_versioned" if versioned else b"dltensor"
        return new_capsule(self.managed(versioned), name, None)


class Array(Buffer):
    """As JAX's: it has no current stream, and is told the consumer's."""

    def __dlpack__(self, *, stream=None, max_version=None):
        self.streams.append(stream)
        return self.capsule()

    def __dlpack_device__(self):
        return self.device


class OldArray(Array):
    def __dlpack__(self, stream=None):
        self.streams.append(stream)
        return self.capsule(versioned=False)


class ExchangeApi(ctypes.Structure):
    _fields_ = (
        ("major", c_uint32),
        ("minor", c_uint32),
        ("previous", c_void_p),
        (
            "allocate",
            ctypes.PYFUNCTYPE(c_int, POINTER(DLTensor), POINTER(c_void_p), c_void_p, c_void_p),
        ),
        ("export", ctypes.PYFUNCTYPE(c_int, ctypes.py_object, POINTER(c_void_p))),
        ("adopt", ctypes.PYFUNCTYPE(c_int, POINTER(Versioned), POINTER(c_void_p))),
        ("borrow", c_void_p),
        ("current_stream", ctypes.PYFUNCTYPE(c_int, c_int, c_int32, POINTER(c_void_p))),
    )


def exchange_type(
    stream, attribute="__dlpack_c_exchange_api__", as_int=False, versions=(1,), base=Array
):
    """A tensor type with the C exchange API. `stream` and `asked` are attributes of the type."""
    cls = type("Exchanged", (base,), {"stream": stream, "asked": [], "tables": []})

    def allocate(prototype, out, *_):
        like = prototype[0]
        out[0] = cls((like.device_type, like.device_id), like.shape[: like.ndim], 0xA000).managed()
        return 0

    def export(tensor, out):
        out[0] = tensor.managed()
        return 0

    def adopt(managed, out):
        view = managed[0].tensor
        tensor = cls((view.device_type, view.device_id), view.shape[: view.ndim], view.data)
        managed[0].deleter(ctypes.addressof(managed[0]))
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(tensor))
        out[0] = id(tensor)
        return 0

    def current_stream(device_type, device_id, out):
        cls.asked.append((device_type, device_id))
        out[0] = cls.stream
        return 0

    address = None
    for major in reversed(versions):
        table = ExchangeApi(major, 3, address)
        if major == 1:  # calling into another version would crash
            for function in (allocate, export, adopt, current_stream):
                kind = dict(ExchangeApi._fields_)[function.__name__]
                setattr(table, function.__name__, kind(function))
        cls.tables.append(table)
        address = ctypes.addressof(table)
    setattr(
        cls, attribute, address if as_int else new_capsule(address, b"dlpack_exchange_api", None)
    )
    return cls


def fake_torch(stream, hip=None, exchange_stream=None):
    """What hotjit uses of torch. Given `exchange_stream`, the exchange API answers with that."""

    class Tensor(Array):
        def is_neg(self):
            return False

        def detach(self):
            return self

    torch = types.SimpleNamespace(stream=stream, device=0, initialized=True, allocated_on=[])
    torch.Tensor = (
        Tensor if exchange_stream is None else exchange_type(exchange_stream, base=Tensor)
    )
    torch.float32 = "float32"
    torch.version = types.SimpleNamespace(hip=hip)
    torch.utils = types.SimpleNamespace(
        dlpack=types.SimpleNamespace(to_dlpack=lambda tensor: tensor.capsule(versioned=False))
    )

    @contextlib.contextmanager
    def make_current(other):
        previous, torch.stream = torch.stream, other
        yield
        torch.stream = previous

    def empty(shape, dtype, device):
        torch.allocated_on.append(torch.stream)
        return torch.Tensor((CUDA, int(device.removeprefix("cuda:"))), shape, 0xA000)

    torch.empty = empty
    torch.cuda = types.SimpleNamespace(
        is_initialized=lambda: torch.initialized,
        current_device=lambda: torch.device,
        current_stream=lambda index: types.SimpleNamespace(cuda_stream=torch.stream + index),
        default_stream=lambda device: 0,
        ExternalStream=lambda address, device: address,
        stream=make_current,
    )
    return torch


def fake_cupy(stream):
    cuda = types.SimpleNamespace(
        get_current_stream=lambda index: types.SimpleNamespace(ptr=stream + index)
    )
    return types.SimpleNamespace(ndarray=type("ndarray", (Array,), {}), cuda=cuda)
