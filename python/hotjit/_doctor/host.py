"""The C++ trial, and what it shows of the compiler and the system's headers."""

import functools
import os
from collections.abc import Iterator

import hotjit
from hotjit import _core
from hotjit._doctor import trials
from hotjit._doctor.finding import Finding
from hotjit._loaded import package_directories

_SOURCE = """
#include <dlfcn.h>
std::tuple<int, int, int> clang() {
  return {__clang_major__, __clang_minor__, __clang_patchlevel__};
}
std::pair<int, int> glibc() { return {__GLIBC__, __GLIBC_MINOR__}; }
int gcc() { return _GLIBCXX_RELEASE; }
std::string cpp_library() {
  Dl_info found{};
  return dladdr(dlsym(RTLD_DEFAULT, "__cxa_throw"), &found) ? found.dli_fname : "";
}
"""


def _folder_of(header: str, inputs: list[str]) -> str:
    paths = (os.path.realpath(path) for path in inputs if path.endswith("/" + header))
    return os.path.dirname(min(paths, key=len, default=""))


def examine() -> Iterator[Finding]:
    load = functools.partial(hotjit.load_inline, _SOURCE)
    try:
        module = load()
    except trials.ERRORS as error:
        yield trials.failure("C++ trial", load, error)
        return
    inputs = _core.Cache.inputs_of(module.info.path)["toolchain_files"]
    sysroot = _core.find_sysroot(package_directories())
    inputs = [path.replace("$SYSROOT", sysroot) for path in inputs]
    origin = "from the sysroot extra" if sysroot else ""
    glibc = "glibc {}.{}".format(*module.glibc())
    yield Finding("C headers", "ok", glibc, _folder_of("features.h", inputs), origin)
    yield Finding("C++ headers", "ok", f"GCC {module.gcc()}", _folder_of("vector", inputs), origin)
    yield Finding("C++ library", "ok", path=os.path.realpath(module.cpp_library()))
    clang = "Clang {}.{}.{}".format(*module.clang())
    yield Finding("C++ trial", "ok", detail=f"built by {clang}, loaded and called")
