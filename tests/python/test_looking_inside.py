"""Each kernel's PTX, SASS and local memory."""

import sys

import hotjit
import pytest
from hotjit import _disassembly

SOURCE = """
__global__ void plain(float* x) { *x = __expf(*x); }
__global__ void plain_array(int* x) {
#if __CUDA_ARCH__ >= 900
  volatile int kept[64];
#else
  volatile int kept[32];
#endif
  kept[x[0]] = 1;
  x[1] = kept[x[2]];
}"""


@pytest.mark.parametrize(
    "options",
    [{}, {"device_compiler": "clang"}, {"extra_cuda_cflags": "-rdc=true"}, {"lazy_kernels": True}],
    ids=["nvrtc", "clang", "relocatable", "lazy"],
)
def test_each_kernel_has_its_own_code_for_each_target(options, unseen):
    arch = ["sm_80", "sm_90"]
    info = hotjit.load_inline(cuda_sources=SOURCE + unseen, arch=arch, **options).info
    assert [kernel.name for kernel in info.kernels] == ["plain", "plain_array"]
    assert ".target sm_90" in info.kernels[0].ptx
    for target, local_bytes in (("sm_80", 128), ("9.0", 256)):
        plain, array = info.kernels_for(target)
        assert (plain.local_bytes, array.local_bytes) == (0, local_bytes)
        assert f".target {plain.arch}" in plain.ptx
        assert ("ex2." in plain.ptx, "ex2." in array.ptx) == (True, False)
    assert ("MUFU.EX2" in plain.sass, "STL" in plain.sass) == (True, False)
    assert "STL" in array.sass
    assert plain.ptx.count(".entry") == 1


def test_a_target_without_such_code_has_none():
    (ptx, _) = hotjit.build_inline(cuda_sources=SOURCE, arch="9.0+PTX").kernels_for("compute_90")
    assert (ptx.arch, ptx.sass, "ex2." in ptx.ptx) == ("compute_90", None, True)
    info = hotjit.build_inline(cuda_sources=SOURCE, arch="gfx90a")
    amd = info.kernels[1]
    assert (amd.arch, amd.ptx, amd.sass, amd.local_bytes >= 128) == ("gfx90a", None, None, True)
    with pytest.raises(ValueError, match="no device code for sm_90; it has gfx90a"):
        info.kernels_for("sm_90")


def test_without_a_disassembler_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setattr(sys, "path", [])
    monkeypatch.setenv("PATH", "")
    with pytest.raises(RuntimeError, match="pip install nvidia-cuda-nvdisasm"):
        _disassembly.disassemble(b"", "k", "")
