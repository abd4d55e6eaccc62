"""The behaviour and the log of the stand-in for libcudart."""

import ctypes
import struct
import traceback
from dataclasses import dataclass, field
from pathlib import Path

from support import cubin, toolkit

HANDLER = ctypes.CFUNCTYPE(
    ctypes.c_int, ctypes.c_char_p, ctypes.POINTER(ctypes.c_uint64), ctypes.c_int
)

# The arguments that are 32 bits wide. The upper half of their register is arbitrary.
NARROW = {
    "cudaDeviceGetAttribute": (1, 2),
    "cudaFuncSetAttribute": (1, 2),
    "cudaMemcpy": (3,),
    "cudaMemcpyAsync": (3,),
    "cudaMemset": (1,),
    "cudaMemsetAsync": (1,),
    "cudaSetDevice": (0,),
    "cudaStreamWaitEvent": (2,),
} | {f"cudaMemcpy{way}Symbol{tail}": (4,) for way in ("To", "From") for tail in ("", "Async")}


@dataclass
class Launch:
    code: bytes = field(repr=False)
    grid: tuple
    block: tuple
    shared_bytes: int
    arguments: list
    stream: int
    device: int
    symbol: str = field(compare=False)


def store(address, layout, *values):
    packed = struct.pack(layout, *values)
    ctypes.memmove(address, packed, len(packed))


def load(address, layout):
    return struct.unpack(layout, ctypes.string_at(address, struct.calcsize(layout)))


class Recorder:
    """It must be made before anything loads the real runtime, whose name it takes."""

    def __init__(self, directory):
        (real,) = {path.name for path in toolkit.home().glob("lib*/libcudart.so.1?")}
        self.path = directory / real
        versions = directory / "versions.map"
        versions.write_text(f"{real} {{ global: *; }};")
        source = Path(__file__).with_name("recording_cudart.cc")
        flags = [f"-Wl,-soname,{real}", f"-Wl,--version-script={versions}"]
        toolkit.run("g++", "-shared", "-fPIC", source, *flags, "-o", self.path)
        self.kernels, self.variables = {}, {}
        self.reset()
        self._handler = HANDLER(self._handle)
        ctypes.CDLL(self.path).SetRecorder(self._handler)

    def reset(self):
        self.calls, self.launches, self.faults = [], [], []
        self.device = 0
        self.capturing = set()
        self.pinned = set()
        self.failures = {}
        self.dynamic_shared_limit = 48 << 10

    def work(self):
        """The calls that queue or wait for something."""
        queries = ("Get", "IsCapturing", "EventCreate", "EventDestroy", "Register")
        return [call for call in self.calls if not any(word in call[0] for word in queries)]

    def _handle(self, raw_name, words, count):
        name = raw_name.decode()
        narrow = NARROW.get(name, ())
        arguments = [words[i] & 0xFFFFFFFF if i in narrow else words[i] for i in range(count)]
        try:
            self.calls.append((name, *arguments))
            if name not in self.failures:
                getattr(self, "on_" + name.lstrip("_"), lambda *_: None)(*arguments)
        except Exception:  # ctypes would print it and go on
            self.faults.append(traceback.format_exc())
        return self.failures.get(name, 0)

    def _cubin(self, wrapper):
        (fatbin,) = load(wrapper + 8, "Q")
        (size,) = load(fatbin + 8, "Q")
        return cubin.first_cubin(ctypes.string_at(fatbin, 16 + size))

    def on_cudaRegisterFunction(self, wrapper, address, _, name):
        self.kernels[address] = (wrapper, ctypes.string_at(name).decode())

    def on_cudaRegisterVar(self, wrapper, address, _, name, __, size):
        symbol = ctypes.string_at(name)
        assert b"\0" + symbol + b"\0" in cubin.sections(self._cubin(wrapper))[".strtab"]
        self.variables[address] = (symbol.decode(), size)

    def on_launch(self, kernel, configuration, arguments):
        wrapper, symbol = self.kernels[kernel]
        image = self._cubin(wrapper)
        *sizes, shared_bytes, stream = load(configuration, "6IQQ")
        values = [
            ctypes.string_at(load(arguments + 8 * i, "Q")[0], size)
            for i, size in enumerate(cubin.parameter_sizes(image, symbol))
        ]
        code = cubin.sections(image)[f".text.{symbol}"]
        grid, block = tuple(sizes[:3]), tuple(sizes[3:])
        self.launches.append(
            Launch(code, grid, block, shared_bytes, values, stream, self.device, symbol)
        )
        self.calls[-1] = ("launch", stream)

    def on_cudaGetDevice(self, out):
        store(out, "i", self.device)

    def on_cudaGetDeviceCount(self, out):
        store(out, "i", 4)

    def on_cudaSetDevice(self, device):
        self.device = device

    def on_cudaDeviceGetAttribute(self, out, attribute, _):
        store(out, "i", {75: 8, 76: 6}.get(attribute, 1))

    def on_cudaFuncGetAttributes(self, out, _):
        store(out + 44, "i", self.dynamic_shared_limit)

    def on_cudaStreamIsCapturing(self, stream, out):
        store(out, "i", stream in self.capturing)

    def on_cudaPointerGetAttributes(self, out, address):
        store(out, "i", 1 if address in self.pinned else 2)

    def on_cudaEventCreateWithFlags(self, out, _):
        store(out, "Q", 0xE0)

    def on_cudaMalloc(self, out, _):
        store(out, "Q", 0xD000)
