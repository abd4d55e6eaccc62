"""Reads the ELF files and containers that hold device code."""

import struct


def sections(elf):
    (offset,) = struct.unpack_from("<Q", elf, 0x28)
    size, count, names_index = struct.unpack_from("<HHH", elf, 0x3A)
    headers = [struct.unpack_from("<IIQQQQ", elf, offset + i * size) for i in range(count)]
    names = elf[headers[names_index][4] :]
    return {
        names[name : names.index(b"\0", name)].decode(): elf[start : start + length]
        for name, _, _, _, start, length in headers
    }


def parameter_sizes(cubin, symbol):
    info, sizes, at = sections(cubin)[f".nv.info.{symbol}"], {}, 0
    while at < len(info):
        form, attribute, length = struct.unpack_from("<BBH", info, at)
        if form == 4 and attribute == 0x17:  # EIATTR_KPARAM_INFO
            _, ordinal, _, bits = struct.unpack_from("<IHHI", info, at + 4)
            sizes[ordinal] = bits >> 18
        at += 4 + (length if form == 4 else 0)
    return [sizes[i] for i in range(len(sizes))]


def images(fatbin):
    """The header and the content of each."""
    at = 16
    while at < len(fatbin):
        header_size, size = struct.unpack_from("<IQ", fatbin, at + 4)
        yield fatbin[at : at + header_size], fatbin[at + header_size : at + header_size + size]
        at += header_size + size


def first_cubin(fatbin):
    return next(image for header, image in images(fatbin) if header[0] == 2)


def machine_code(cubin, symbol):
    return sections(cubin)[f".text.{symbol}"]
