"""torch for ROCm carries its own HIP runtime, which modules must share. A stand-in plays both."""

import json
import re
import sys

import pytest
from support import toolkit
from support.processes import run, run_python

SONAME = toolkit.hip_runtime().name
PROGRAM = """
    import hotjit, re, sys
    if sys.argv[1] == "torch first":
        import torch
    source = "__global__ void k() {} "
    source += "int run() { int n = 0; (void)hipGetDeviceCount(&n); return n; }"
    try:
        module = hotjit.load_inline(cuda_sources=source, arch="gfx90a")
    except RuntimeError as error:
        sys.exit(print(error))
    import torch
    copies = set(re.findall(r" (/[^ ]*/libamdhip64.*)", open("/proc/self/maps").read()))
    print(module.run(), *copies)"""


def install_torch(folder, soname, release):
    lib = folder / "torch/lib"
    lib.mkdir(parents=True)
    symbols = re.findall(r" T (\w+)@@(\S+)", toolkit.run("nm", "-D", toolkit.hip_runtime()))
    bodies = {"hipGetDeviceCount": "(int* count) { *count = 42; return 0; }"}
    versions = {}
    for name, version in symbols:
        versions[version] = versions.get(version, "") + f"{name};"
    (lib / "map").write_text("".join(f"{key} {{ {names} }};" for key, names in versions.items()))
    (lib / "hip.c").write_text(
        "".join(f"long {name}{bodies.get(name, '() { return 0; }')}\n" for name, _ in symbols)
    )
    flags = [f"-Wl,-soname,{soname},--version-script={lib / 'map'}"]
    toolkit.run("gcc", "-shared", "-fPIC", lib / "hip.c", *flags, "-o", lib / "libamdhip64.so")
    (lib.parent / "version.py").write_text(f"cuda = None\nhip = '{release}.0.0'\n")
    (lib.parent / "__init__.py").write_text(
        f"import ctypes\nctypes.CDLL({str(lib / 'libamdhip64.so')!r})"
    )
    return lib / "libamdhip64.so"


@pytest.mark.parametrize("order", ["torch first", "hotjit first"])
@pytest.mark.parametrize("soname", ["libamdhip64.so", SONAME])
def test_a_module_runs_on_torchs_copy(tmp_path, soname, order):
    carried = install_torch(tmp_path, soname, SONAME[-1])
    assert run_python(PROGRAM, order, PYTHONPATH=tmp_path) == f"42 {carried}"


def test_a_copy_of_another_release_is_an_error_and_the_doctor_says_so(tmp_path):
    install_torch(tmp_path, "libamdhip64.so.4", 4)
    assert f"the module needs {SONAME}, and torch's" in run_python(
        PROGRAM, "torch first", PYTHONPATH=tmp_path
    )
    doctor = [sys.executable, "-m", "hotjit", "doctor", "--json"]
    findings = json.loads(run(doctor, PYTHONPATH=tmp_path, HOTJIT_CUDA_HOME="/none")[0])
    (finding,) = [each for each in findings if each["name"] == "HIP runtime"]
    assert (finding["status"], finding["version"]) == ("problem", "4")
