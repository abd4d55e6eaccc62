"""Packs conda-forge's C and C++ headers and link files as the wheel of the `sysroot` extra.

usage: make_wheel.py CONDA_PREFIX OUTPUT_FOLDER

The wheel is laid out like a GCC cross compiler. Clang then searches it ahead of the system's
folders, and still finds other libraries in those.
"""

import hashlib
import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
TRIPLE = "x86_64-linux-gnu"
CONDA_TRIPLE = "x86_64-conda-linux-gnu"
PACKAGES = ("sysroot", "kernel-headers", "libstdcxx-devel", "libgcc-devel", "libgcc-ng")

# conda-forge configures libstdc++ for a much older glibc than it is paired with here.
FEATURES_OF_GLIBC = (
    "HAVE_TIMESPEC_GET",
    "HAVE_UCHAR_H",
    "USE_C11_UCHAR_CXX11",
    "USE_PTHREAD_COND_CLOCKWAIT",
    "USE_PTHREAD_MUTEX_CLOCKLOCK",
    "USE_PTHREAD_RWLOCK_CLOCKLOCK",
)

# The shared libraries are only linked against. A module then needs no symbol that the oldest
# supported system lacks, and at run time it uses the system's own.
GLIBC_FILES = (
    *(f"lib64/{name}" for name in ("libc.so.6", "libm.so.6", "libmvec.so.1")),
    "lib64/ld-linux-x86-64.so.2",
    *(f"usr/lib64/{name}.o" for name in ("crt1", "Scrt1", "crti", "crtn")),
    *(f"usr/lib64/lib{name}.a" for name in ("c_nonshared", "pthread", "dl", "rt", "util", "anl")),
)
GCC_FILES = (
    *(f"crt{name}.o" for name in ("begin", "beginS", "end", "endS", "fastmath")),
    *(f"lib{name}.a" for name in ("gcc", "gcc_eh")),
)

# A wheel cannot hold symbolic links, so these are linker scripts.
SCRIPTS = {
    "c": "libc.so.6 libc_nonshared.a AS_NEEDED(ld-linux-x86-64.so.2)",
    "m": "libm.so.6 AS_NEEDED(libmvec.so.1)",
    "mvec": "libmvec.so.1",
    "stdc++": "libstdc++.so.6",
    "gcc_s": "libgcc_s.so.1 libgcc.a",
    # These three are the system's, if it has them.
    "atomic": "-l:libatomic.so.1",
    "gomp": "-l:libgomp.so.1",
    "resolv": "-l:libresolv.so.2",
}

METADATA = """\
Metadata-Version: 2.4
Name: hotjit-sysroot
Version: {version}
Summary: C and C++ headers and link files, for hotjit on a system that has none
License-Expression: {expression}
{license_files}

These files come from the following packages of conda-forge, whose recipes name the sources:

{packages}

Debugging information and libgcc's decimal floating point are removed.
bits/c++config.h also defines these macros: {macros}.
"""
LICENSE_EXPRESSION = (
    "LGPL-2.1-or-later AND GPL-2.0-only WITH Linux-syscall-note"
    " AND GPL-3.0-or-later WITH GCC-exception-3.1"
)
WHEEL = """\
Wheel-Version: 1.0
Generator: hotjit
Root-Is-Purelib: false
Tag: py3-none-manylinux_{glibc}_x86_64
"""


def record_of(prefix: Path, package: str) -> dict[str, Any]:
    (path,) = prefix.glob(f"conda-meta/{package}[-_]*.json")
    record: dict[str, Any] = json.loads(path.read_text())
    return record


def wanted_version(glibc: str, gcc: str) -> str:
    """The one that the extra pins, which must tell the truth about the packages."""
    (version,) = re.findall(r'"hotjit-sysroot==([^"]+)"', (ROOT / "pyproject.toml").read_text())
    if not version.endswith(f"+glibc{glibc}.gcc{gcc}"):
        sys.exit(f"The extra asks for {version}, but these are glibc {glibc} and GCC {gcc}")
    return str(version)


def copy_headers(glibc: Path, gcc: Path, c_headers: Path, cpp_headers: Path) -> None:
    shutil.copytree(glibc / "usr/include", c_headers)
    shutil.copytree(gcc / "include/c++", cpp_headers)
    config = (cpp_headers / CONDA_TRIPLE).rename(cpp_headers / TRIPLE) / "bits/c++config.h"
    text = config.read_text()
    for feature in FEATURES_OF_GLIBC:
        text = text.replace(f"/* #undef _GLIBCXX_{feature} */", f"#define _GLIBCXX_{feature} 1")
    config.write_text(text)


def copy_link_files(files: list[Path], folder: Path) -> None:
    folder.mkdir(parents=True)
    for file in files:
        copy = shutil.copyfile(file, folder / file.name)
        what = "--strip-all" if ".so" in file.name else "--strip-debug"
        subprocess.run(["strip", "--enable-deterministic-archives", what, copy], check=True)
    # Decimal floating point, which Clang lacks, is a fifth of the wheel.
    objects = subprocess.check_output(["ar", "t", folder / "libgcc.a"], text=True).split()
    decimal = [name for name in objects if name.startswith("bid")]
    subprocess.run(["ar", "dD", folder / "libgcc.a", *decimal], check=True)
    for name, members in SCRIPTS.items():
        (folder / f"lib{name}.so").write_text(f"GROUP({members})\n")


def identify(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(path for path in folder.rglob("*") if path.is_file()):
        digest.update(bytes(path.relative_to(folder)) + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()[:16]


def find_licenses(prefix: Path, glibc: Path) -> dict[str, Path]:
    of_glibc = glibc / "usr/share/licenses/glibc"
    # GCC's packages have only the exception to the GPL. The linker's has the GPL itself.
    linker = Path(record_of(prefix, "ld_impl")["extracted_package_dir"])
    gpl = linker / "info/licenses/COPYING3"
    return {
        "glibc/COPYING.LIB": of_glibc / "COPYING.LIB",
        "glibc/LICENSES": of_glibc / "LICENSES",
        "linux/COPYING": of_glibc / "COPYING",
        "gcc/COPYING3": gpl if gpl.exists() else Path("/usr/share/common-licenses/GPL-3"),
        "gcc/COPYING.RUNTIME": prefix / "share/licenses/gcc-libs/RUNTIME.LIBRARY.EXCEPTION",
    }


def describe(prefix: Path, licenses: dict[str, Path], version: str, folder: Path) -> None:
    for name, path in licenses.items():
        (folder / "licenses" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, folder / "licenses" / name)
    records = [record_of(prefix, package) for package in PACKAGES]
    metadata = METADATA.format(
        version=version,
        expression=LICENSE_EXPRESSION,
        license_files="\n".join(f"License-File: {name}" for name in licenses),
        packages="\n".join("- {name} {version} {build}".format(**record) for record in records),
        macros=", ".join(f"_GLIBCXX_{feature}" for feature in FEATURES_OF_GLIBC),
    )
    (folder / "METADATA").write_text(metadata)
    glibc_version = record_of(prefix, "sysroot")["version"]
    (folder / "WHEEL").write_text(WHEEL.format(glibc=glibc_version.replace(".", "_")))


def main(prefix: Path, output: Path) -> None:
    gcc_version = record_of(prefix, "libstdcxx-devel")["version"]
    release = gcc_version.partition(".")[0]
    version = wanted_version(record_of(prefix, "sysroot")["version"], release)
    glibc = prefix / CONDA_TRIPLE / "sysroot"
    gcc = prefix / "lib/gcc" / CONDA_TRIPLE / gcc_version
    libgcc = gcc.with_name(record_of(prefix, "libgcc-devel")["version"])
    link_files = [
        *(glibc / name for name in GLIBC_FILES),
        *(libgcc / name for name in GCC_FILES),
        gcc / "libstdc++fs.a",
        prefix / CONDA_TRIPLE / "lib/libstdc++.so.6",
        prefix / "lib/libgcc_s.so.1",
    ]
    with tempfile.TemporaryDirectory() as tree:
        sysroot = Path(tree, "hotjit_sysroot")
        copy_headers(glibc, gcc, sysroot / TRIPLE / "include", sysroot / "include/c++" / release)
        copy_link_files(link_files, sysroot / "lib/gcc" / TRIPLE / release)
        # hotjit knows the folder by this file, and records its text in each cache entry.
        (sysroot / "identity").write_text(f"hotjit-sysroot {identify(sysroot)}")
        information = Path(tree, f"hotjit_sysroot-{version}.dist-info")
        describe(prefix, find_licenses(prefix, glibc), version, information)
        output.mkdir(parents=True, exist_ok=True)
        subprocess.run([sys.executable, "-m", "wheel", "pack", "-d", output, tree], check=True)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
