"""Looks at a cache from outside, by the documented format and the command line."""

import json
import shutil
import struct
import sys
from pathlib import Path

import hotjit
import msgpack
import xxhash

from support.processes import run

FOOTER = struct.Struct("<6QI12s")

# Prints the result of `f`, and why the load missed.
LOAD = """
    import sys, hotjit
    module = hotjit.load_inline(sys.argv[1], name="label")
    print(module.f(), module.info.miss_reason)"""


def returning(value):
    return f"int f() {{ return {value}; }}"


def hotjit_command(*arguments, **options):
    return run([sys.executable, "-m", "hotjit", *arguments], **options)


def command(*arguments, **options):
    return hotjit_command("cache", *arguments, **options)


def query(*arguments, **options):
    return json.loads(command(*arguments, "--json", **options)[0])


def entries(cache, suffix=".so"):
    return sorted(cache.glob(f"v1/entries/*/*/*{suffix}"))


def size_on_disk(cache):
    return sum(
        path.stat().st_size
        for path in entries(cache) + entries(cache, ".pch") + entries(cache, ".part")
    )


def copy_of_hotjit(folder, *left_out):
    ignore = shutil.ignore_patterns(*left_out)
    return shutil.copytree(Path(hotjit.__file__).parent, folder / "hotjit", ignore=ignore)


def read_entry(path):
    """An entry up to its manifest's fields, the sizes of its first three parts, those fields."""
    content = Path(path).read_bytes()
    sizes = FOOTER.unpack(content[-FOOTER.size :])[:3]
    fields = sum(sizes) + 8 + struct.unpack_from("<Q", content, sum(sizes))[0]
    return content[:fields], sizes, msgpack.unpackb(content[fields : -FOOTER.size])


def encode_entry(body, sizes, manifest, version=1):
    content = body + (manifest if isinstance(manifest, bytes) else msgpack.packb(manifest))
    packed = content[sum(sizes) :]
    digest = divmod(xxhash.xxh3_128_intdigest(packed), 1 << 64)
    return content + FOOTER.pack(*sizes, len(packed), *digest, version, b"hotjit-entry")


def write_entry(cache, key, content):
    path = cache / "v1/entries" / key[:2] / key / f"{xxhash.xxh3_128_hexdigest(content)}.so"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def decode_bundle(bundle):
    records, offset = [], bundle.index(b"\n") + 1
    while offset < len(bundle):
        kind, size = struct.unpack_from("<2Q", bundle, offset)
        offset += 32 + size
        records.append((kind, bundle[offset - size : offset]))
    return records[:-1]


def encode_bundle(*records, form="bundle"):
    """Each record is a type and its content."""
    bundle = f"hotjit-{form} 1\n".encode()
    for kind, content in (*records, (2, str(len(records)).encode())):
        high, low = divmod(xxhash.xxh3_128_intdigest(content), 1 << 64)
        bundle += struct.pack("<4Q", kind, len(content), high, low ^ kind) + content
    return bundle
