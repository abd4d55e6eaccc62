"""Reads AMD's code objects and the bundles that hold them."""

import re
import struct

import msgpack

from support.cubin import sections


def bundle_entries(bundle):
    assert bundle.startswith(b"__CLANG_OFFLOAD_BUNDLE__")
    (count,), entries, at = struct.unpack_from("<Q", bundle, 24), {}, 32
    for _ in range(count):
        offset, size, length = struct.unpack_from("<QQQ", bundle, at)
        entries[bundle[at + 24 : at + 24 + length].decode()] = (offset, size)
        at += 24 + length
    return entries


def metadata(code_object, symbol):
    note = sections(code_object)[".note"]
    (size,) = struct.unpack_from("<I", note, 4)
    kernels = msgpack.unpackb(note[20 : 20 + size])["amdhsa.kernels"]
    return next(kernel for kernel in kernels if kernel[".name"] == symbol)


def parameter_sizes(code_object, symbol):
    arguments = metadata(code_object, symbol).get(".args", [])
    return [item[".size"] for item in arguments if not item[".value_kind"].startswith("hidden")]


def machine_code(code_object, symbol):
    parts = sections(code_object)
    functions = {
        parts[".dynstr"][name:].split(b"\0")[0].decode(): (address, size)
        for name, kind, _, _, address, size in struct.iter_unpack("<IBBHQQ", parts[".dynsym"])
        if kind & 15 == 2
    }
    # LLD's addresses for code are one page above its offsets.
    address, size = functions[symbol]
    code = code_object[address - 0x1000 : address - 0x1000 + size]
    # The distance to a variable, which follows s_getpc_b64, depends on what else is in the file.
    return re.sub(rb"(\x00[\x1c\x1f].\xbe....)....", rb"\1", code, flags=re.DOTALL)
