"""CUTLASS and CuTe, from NVIDIA's wheel."""

import ctypes
import struct
from pathlib import Path

import hotjit
import pytest
from support import toolkit
from support.producers import Array

GEMM = Path(__file__).parent / "cutlass/gemm.cu"

TENSOR_MAP = """
#include <cute/layout.hpp>
#include <cute/arch/copy_sm90_desc.hpp>
struct Parameters { int n; cute::TmaDescriptor map; };
template <class Layout>
__global__ void k(const __grid_constant__ Parameters p, Layout layout, float* x) {
  cute::prefetch_tma_descriptor(&p.map);
  CUTE_UNROLL
  for (int i = 0; i < 4; ++i) x[layout(i)] = p.n;
}
int run(float* x, int n) {
  k<<<1, 1>>>(Parameters{n}, cute::make_layout(cute::Int<4>(), n), x);
  return sizeof(Parameters);
}"""


def options(**more):
    return {"arch": "sm_90a", "extra_include_paths": toolkit.cutlass_includes(), **more}


def without_code(launch, padding):
    """All of a launch but its machine code, which differs with NVRTC's release."""
    (parameters,) = map(bytearray, launch.arguments)
    for offset in padding:
        parameters[offset : offset + 4] = bytes(4)
    return launch.grid, launch.block, launch.shared_bytes, parameters


def test_a_launcher_launches_what_nvccs_build_does(cuda, tmp_path):
    toolkit.run(
        *("nvcc", "-std=c++17", "-arch=sm_90", "--expt-relaxed-constexpr", "--no-compress"),
        *(f"-I{folder}" for folder in toolkit.cutlass_includes()),
        *("-shared", "-Xcompiler=-fPIC", "-cudart=none", "-cudadevrt=none", "-Xlinker", cuda.path),
        *(GEMM, "-o", tmp_path / "reference.so"),
    )
    reference = ctypes.CDLL(tmp_path / "reference.so")
    reference._Z3runPfi(ctypes.c_void_p(0x1000), 1024)
    padding = [reference.offset_of_padding(which) for which in (0, 1)]
    expected = list(cuda.launches)
    for compiler in ("nvrtc", "clang"):
        cuda.reset()
        module = hotjit.load(GEMM, **options(arch="sm_90", device_compiler=compiler))
        module.run(Array(), 1024)
        assert "no longer matches" not in module.info.log
        limits, gemm = cuda.launches
        assert without_code(gemm, padding) == without_code(expected[1], padding)
        if compiler == "nvrtc":
            assert (limits, gemm.symbol) == (expected[0], expected[1].symbol)


def test_a_tensor_map_has_the_hosts_layout_under_nvrtc(cuda):
    module = hotjit.load_inline(cuda_sources=TENSOR_MAP, **options(device_compiler="nvrtc"))
    size = module.run(Array(), 7)
    parameters, layout, _ = cuda.launches[0].arguments
    assert (len(parameters), layout) == (size, struct.pack("i", 7))


def test_cutes_assertion_in_a_kernel_is_the_users_error_and_gets_no_second_attempt():
    source = """#include <cute/layout.hpp>
        __global__ void k() { cute::get<2>(cute::make_tuple(1, 2)); }"""
    with pytest.raises(hotjit.CompileError, match="static assertion failed with") as caught:
        hotjit.build_inline(cuda_sources=source, **options())
    assert caught.value.diagnostics[0][:2] == ("cuda_sources[0]", 2)


def test_a_type_that_cutlass_takes_from_std_only_on_the_host_falls_back():
    source = """#include <cutlass/cutlass.h>
        #include <cutlass/platform/platform.h>
        namespace platform = cutlass::platform;
        template <class T> __global__ void k(int* x) {
          *x = platform::is_same<T, platform::true_type>::value;
        }
        void run(int* x) { k<platform::true_type><<<1, 1>>>(x); }"""
    assert "a type of std" in hotjit.build_inline(cuda_sources=source, **options()).fallback_reason


def test_a_patch_that_no_longer_matches_says_so(tmp_path, capfd):
    (tmp_path / "cute").mkdir()
    (tmp_path / "cute/descriptor.hpp").write_text(
        "#ifdef __CUDACC_RTC__\nusing TmaDescriptor = struct { long words[16]; };\n#endif\n"
    )
    source = "#include <cute/descriptor.hpp>\n__global__ void k() {}"
    info = hotjit.build_inline(cuda_sources=source, **options(extra_include_paths=[tmp_path]))
    warning = (
        f"TMA descriptors the host's layout no longer matches '{tmp_path}/cute/descriptor.hpp'"
    )
    assert warning in info.log
    assert warning in capfd.readouterr().err
