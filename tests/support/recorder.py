"""The behaviour and the log of the stand-ins for libcudart and libamdhip64."""

import ctypes
import re
import struct
import traceback
from dataclasses import dataclass, field
from pathlib import Path

from support import code_object, cubin, toolkit

HANDLER = ctypes.CFUNCTYPE(
    ctypes.c_int, ctypes.c_char_p, ctypes.POINTER(ctypes.c_uint64), ctypes.c_int
)

# The arguments that are 32 bits wide. The upper half of their register is arbitrary.
NARROW = {
    "DeviceGetAttribute": (1, 2),
    "FuncSetAttribute": (1, 2),
    "Memcpy": (3,),
    "MemcpyAsync": (3,),
    "Memset": (1,),
    "MemsetAsync": (1,),
    "SetDevice": (0,),
    "StreamWaitEvent": (2,),
} | {f"Memcpy{way}Symbol{tail}": (4,) for way in ("To", "From") for tail in ("", "Async")}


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
    cooperative: bool = False
    cluster: tuple = ()


def store(address, layout, *values):
    packed = struct.pack(layout, *values)
    ctypes.memmove(address, packed, len(packed))


def load(address, layout):
    return struct.unpack(layout, ctypes.string_at(address, struct.calcsize(layout)))


class Recorder:
    """It must be made before anything loads the real runtime, whose name it takes."""

    success_clears_the_last_error = False

    def __init__(self, directory, soname, versions):
        self.path = directory / soname
        (directory / "versions.map").write_text(versions)
        source = Path(__file__).with_name("recording_runtime.cc")
        flags = [f"-Wl,-soname,{soname}", f"-Wl,--version-script={directory / 'versions.map'}"]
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
        self.last_error = 0
        self.dynamic_shared_limit = 48 << 10

    def work(self):
        """The calls that queue or wait for something."""
        queries = ("Get", "IsCapturing", "EventCreate", "EventDestroy", "Register", "Push")
        return [call for call in self.calls if not any(word in call[0] for word in queries)]

    def _handle(self, raw_name, words, count):
        name = raw_name.decode()
        bare_name = re.sub("^_*(cuda|hip)|_pt(sz|ds)$", "", name)
        narrow = NARROW.get(bare_name, ())
        arguments = [words[i] & 0xFFFFFFFF if i in narrow else words[i] for i in range(count)]
        try:
            self.calls.append((name, *arguments))
            if name not in self.failures:
                getattr(self, "on_" + bare_name, lambda *_: None)(*arguments)
        except Exception:  # ctypes would print it and go on
            self.faults.append(traceback.format_exc())
        if bare_name in ("GetLastError", "PeekAtLastError"):
            status = self.last_error
            self.last_error *= bare_name == "PeekAtLastError"
            return status
        status = self.failures.get(name, 0)
        if status or self.success_clears_the_last_error:
            self.last_error = status
        return status

    def on_RegisterFunction(self, wrapper, address, _, name):
        self.kernels[address] = (wrapper, ctypes.string_at(name).decode())

    def on_RegisterVar(self, wrapper, address, _, name, __, size):
        symbol = ctypes.string_at(name)
        assert b"\0" + symbol + b"\0" in cubin.sections(self.image(wrapper))[self.exported]
        self.variables[address] = (symbol.decode(), size)

    def on_launch(self, kernel, configuration, arguments, style):
        wrapper, symbol = self.kernels[kernel]
        image = self.image(wrapper)
        *sizes, shared_bytes, stream = load(configuration, "6IQQ")
        values = [
            ctypes.string_at(load(arguments + 8 * i, "Q")[0], size)
            for i, size in enumerate(self.format.parameter_sizes(image, symbol))
        ]
        code = self.format.machine_code(image, symbol)
        grid, block = tuple(sizes[:3]), tuple(sizes[3:])
        launch = Launch(code, grid, block, shared_bytes, values, stream, self.device, symbol)
        launch.cooperative = style == 1
        first, count = load(configuration + 40, "QI") if style == 2 else (0, 0)
        for attribute, *value in (load(first + 72 * i, "I4x3I") for i in range(count)):
            launch.cooperative |= attribute == 2 and value[0] != 0
            launch.cluster = tuple(value) if attribute == 4 else launch.cluster
        self.launches.append(launch)
        self.calls[-1] = (self.calls[-1][0], stream)

    def on_GetDevice(self, out):
        store(out, "i", self.device)

    def on_GetDeviceCount(self, out):
        store(out, "i", 4)

    def on_SetDevice(self, device):
        self.device = device

    def on_DeviceGetAttribute(self, out, attribute, _):
        store(out, "i", {75: 8, 76: 6}.get(attribute, 1))

    def on_FuncGetAttributes(self, out, _):
        store(out + 44, "i", self.dynamic_shared_limit)

    def on_StreamIsCapturing(self, stream, out):
        store(out, "i", stream in self.capturing)

    def on_PointerGetAttributes(self, out, address):
        store(out, "i", 1 if address in self.pinned else 2)

    def on_EventCreateWithFlags(self, out, _):
        store(out, "Q", 0xE0)

    def on_Malloc(self, out, _):
        store(out, "Q", 0xD000)


class CudaRecorder(Recorder):
    format = cubin
    exported = ".strtab"

    def __init__(self, directory):
        (soname,) = {path.name for path in toolkit.home().glob("lib*/libcudart.so.1?")}
        super().__init__(directory, soname, f"{soname} {{ global: *; }};")

    def image(self, wrapper):
        return cubin.first_cubin(self.fatbin_at(*load(wrapper + 8, "Q")))

    @staticmethod
    def fatbin_at(address):
        return ctypes.string_at(address, 16 + load(address + 8, "Q")[0])

    def relocatable_fatbins(self, wrapper):
        """What the driver would link for a GPU that a linked program has no cubin for."""
        _, version, _, entry = load(wrapper, "IIQQ")
        assert version == 2
        while address := load(entry, "Q")[0]:
            yield self.fatbin_at(address)
            entry += 8


class HipRecorder(Recorder):
    format = code_object
    exported = ".dynstr"

    def __init__(self, directory):
        # Each function must have the version that the real library gives it.
        real = toolkit.hip_runtime()
        versions = {}
        for name, version in re.findall(r" (\w+)@@(\S+)", toolkit.run("nm", "-D", real)):
            versions[version] = versions.get(version, "") + f"{name};"
        script = "".join(f"{version} {{ {names} }};" for version, names in versions.items())
        super().__init__(directory, real.name, script)
        self.success_clears_the_last_error = int(real.suffix[1:]) < 7

    def reset(self):
        super().reset()
        self.archs = ["gfx90a:sramecc+:xnack-"] * 3 + ["gfx1030"]

    def image(self, wrapper):
        (bundle,) = load(wrapper + 8, "Q")
        entries = code_object.bundle_entries(ctypes.string_at(bundle, 4096))
        offset, size = next(place for name, place in entries.items() if name.startswith("hip"))
        return ctypes.string_at(bundle + offset, size)

    def on_GetDeviceProperties(self, out, device):
        store(out, "400s256s", b"AMD gfx stand-in", self.archs[device].encode())

    def on_PointerGetAttributes(self, out, address):
        store(out, "i", (address not in self.pinned) + (self.path.suffix != ".5"))
