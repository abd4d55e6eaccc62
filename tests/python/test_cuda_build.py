"""Building and loading CUDA with the real NVRTC and the real runtime. No GPU is needed."""

import inspect
import re
import sys
from pathlib import Path

import hotjit
import pytest
from support import cubin, toolkit
from support.processes import run_python

KERNEL = "__global__ void k(float* x, int n = 1) { x[0] = x[1] / n; }\n"


def build(source=KERNEL, arch="sm_90", **options):
    return hotjit.build_inline(cuda_sources=source, arch=arch, **options)


def code_of(info, arch="sm_90"):
    return cubin.sections(info.device_code(arch))[f".text.{info.kernels[0].symbol}"]


def test_a_function_may_be_declared_in_cpp_and_defined_in_cuda():
    for functions in (None, ["twice", "quadruple"]):
        module = hotjit.load_inline(
            "int twice(int a = 21); int quadruple(int a) { return twice(twice(a)); }",
            KERNEL + "int twice(int a) { return 2 * a; }",
            functions=functions,
            arch="sm_90",
        )
        assert (module.twice(), module.quadruple(1)) == (42, 4)


def test_info_lists_the_kernels_that_host_code_can_reach():
    info = build("""
        template <class T> __global__ void used(T*) {}
        template <class T> __global__ void unused(T*) {}
        extern "C" __global__ void plain() {}
        void run(float* x) { used<<<1, 1>>>(x); }""")
    assert info.device_compiler == "nvrtc"
    assert [(kernel.name, kernel.symbol) for kernel in info.kernels] == [
        ("plain", "plain"),
        ("used<float>", "_Z4usedIfEvPT_"),
    ]


def test_a_kernel_shows_its_parameters_and_how_to_launch_it():
    kernel = hotjit.load_inline(cuda_sources=KERNEL, arch="sm_90").k
    assert str(inspect.signature(kernel)) == "(x, n=1)"
    with pytest.raises(TypeError, match=r"launch it as k\[grid, block\]"):
        kernel(None)


def test_a_cuda_source_builds_with_an_empty_path_and_hits_in_a_second_process(unseen):
    code = """
        import sys, hotjit
        from support.processes import compilers
        info = hotjit.load_inline(cuda_sources=sys.argv[1]).info
        print(info.cache_hit, len(compilers()), "nvrtc" in open("/proc/self/maps").read())"""
    for expected in ("False 1 False", "True 0 False"):
        home = str(toolkit.home())
        assert (
            run_python(code, KERNEL + unseen, PATH="", HOTJIT_ARCH="9.0", CUDA_HOME=home)
            == expected
        )


def test_with_no_gpu_and_no_target_the_error_says_how_to_name_one():
    code = """
        import hotjit
        try:
            hotjit.load_inline(cuda_sources="__global__ void k() {}")
        except hotjit.CompileError as error:
            print(error)"""
    message = run_python(code, CUDA_VISIBLE_DEVICES="")
    assert 'arch="sm_90"' in message
    assert "HOTJIT_ARCH" in message


def test_the_driver_names_the_targets_of_all_visible_gpus(tmp_path):
    (tmp_path / "driver.c").write_text("""
        int cuInit(unsigned flags) { return 0; }
        int cuDeviceGetCount(int* count) { *count = 2; return 0; }
        int cuDeviceGetAttribute(int* value, int attribute, int device) {
          *value = attribute == 75 ? 8 + device : 6 * !device;
          return 0;
        }""")
    toolkit.run(
        "gcc",
        "-shared",
        "-fPIC",
        tmp_path / "driver.c",
        "-o",
        tmp_path / "driver.so",
        "-Wl,-soname,libcuda.so.1",
    )
    code = """
        import ctypes, sys, hotjit
        ctypes.CDLL(sys.argv[1])
        info = hotjit.build_inline(cuda_sources="__global__ void k() {}")
        print(info.device_code("sm_86") != info.device_code("sm_90"))"""
    assert run_python(code, tmp_path / "driver.so") == "True"


def test_a_target_that_was_not_built_or_does_not_exist_is_named():
    with pytest.raises(ValueError, match="no device code for sm_80; it has sm_90"):
        build().device_code("sm_80")
    with pytest.raises(hotjit.CompileError, match="sm_42"):
        build(arch="sm_42")


def test_the_container_equals_fatbinarys(tmp_path, monkeypatch):
    monkeypatch.setenv("HOTJIT_CUDA_HOME", str(toolkit.home()))
    targets = ["100f", "120", "80", "90a"]
    info = build(arch=targets)
    images = []
    for target in targets:
        (tmp_path / target).write_bytes(info.device_code(target))
        images.append(f"--image3=kind=elf,sm={target},file={tmp_path / target}")
    toolkit.run("fatbinary", "-64", "--compress=false", f"--create={tmp_path / 'all'}", *images)
    ours = cubin.sections(Path(info.path).read_bytes())[".nv_fatbin"]
    assert ours == (tmp_path / "all").read_bytes()


def test_ptx_is_added_on_request():
    assert b".target sm_80" in build(arch="8.0+PTX").device_code("compute_80")


def test_device_flags_reach_nvrtc_and_its_remarks_reach_the_log():
    info = build(extra_cuda_cflags=["--use_fast_math", "-Xptxas -v"])
    assert code_of(info) != code_of(build())
    assert "registers" in info.log


def test_a_header_that_only_device_code_includes_is_followed(tmp_path):
    source = (
        '#ifdef __CUDA_ARCH__\n#include "v.h"\n#endif\n__global__ void k(int* x) { *x = VALUE; }'
    )
    codes = []
    for value in (1, 2, 1):
        (tmp_path / "v.h").write_text(f"#define VALUE {value}\n")
        codes.append(code_of(build(source, extra_include_paths=tmp_path)))
    assert codes[0] == codes[2] != codes[1]


def test_the_build_directory_shows_the_device_half(tmp_path):
    build(KERNEL + "int host_only() { return 1; }", build_directory=tmp_path)
    device_half = (tmp_path / "device.cuda_sources.cu").read_text()
    assert KERNEL in device_half
    assert "host_only" not in device_half


def test_an_incomplete_toolkit_is_explained(tmp_path, monkeypatch):
    monkeypatch.setenv("HOTJIT_CUDA_HOME", str(tmp_path))
    with pytest.raises(hotjit.CompileError, match=r"HOTJIT_CUDA_HOME(.|\n)*lacks libnvrtc"):
        build()


def test_a_toolkit_reached_by_a_symlink_hits(tmp_path, monkeypatch):
    (tmp_path / "link").symlink_to(toolkit.home())
    for home in (toolkit.home(), tmp_path / "link"):
        monkeypatch.setenv("HOTJIT_CUDA_HOME", str(home))
        info = build()
    assert info.cache_hit


@pytest.mark.parametrize("compiler", ["nvrtc", "clang"])
def test_a_folder_of_links_into_a_toolkit_shares_its_entries(tmp_path, unseen, compiler):
    """Some images lay /usr/local out in this way, with a script as nvcc."""
    for path in toolkit.home().iterdir():
        if path.name != "bin":
            (tmp_path / path.name).symlink_to(path)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/nvcc").write_text(f'#!/bin/sh\nexec {toolkit.home()}/bin/nvcc "$@"\n')
    (tmp_path / "src").mkdir()
    (tmp_path / "src/mine.h").touch()
    code = """
        import hotjit, sys
        _, source, compiler = sys.argv
        info = hotjit.build_inline(cuda_sources=source, arch="sm_90", device_compiler=compiler)
        print(info.cache_hit, info.key)"""
    source = f'#include "{tmp_path}/src/mine.h"\n{KERNEL}{unseen}'
    only_path = dict.fromkeys(["HOTJIT_CUDA_HOME", "CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH"], "")
    hit, key = run_python(code, source, compiler, PATH=tmp_path / "bin", **only_path).split()
    assert hit == "False"
    assert run_python(code, source, compiler, HOTJIT_CUDA_HOME=toolkit.home()) == f"True {key}"
    shown = toolkit.run(sys.executable, "-m", "hotjit", "cache", "show", "--json", key)
    assert f'"{tmp_path}/src/mine.h"' in shown


def test_a_gpu_newer_than_nvrtc_gets_ptx():
    info = build(arch="sm_190")
    (ptx_target,) = re.findall(r"does not know sm_190.*PTX for (compute_\d+)", info.log)
    assert b".entry" in info.device_code(ptx_target)
    with pytest.raises(hotjit.CompileError, match="does not know sm_190a"):
        build(arch="sm_190a")


def test_a_host_librarys_name_for_a_built_in_type_needs_no_fallback():
    source = "#include <cufft.h>\n__global__ void k(cufftComplex* x, cufftReal y) { x->x = y; }"
    assert build(source).device_compiler == "nvrtc"


@pytest.mark.parametrize("compiler", ["nvrtc", "clang"])
def test_kernels_report_what_the_assembler_says(compiler):
    source = """
        __global__ void k(volatile float* x, int n) {
          __shared__ float tile[99];
          float v[64];
          x += threadIdx.x;
          _Pragma("unroll") for (int i = 0; i < 64; ++i) v[i] = x[i];
          tile[n] = 1;
          for (; n--; __syncthreads()) {
            _Pragma("unroll") for (int i = 0; i < 64; ++i) v[i] = v[i] * v[(i + 1) % 64] + x[i];
          }
          _Pragma("unroll") for (int i = 0; i < 64; ++i) x[i] = v[i] + tile[i];
        }"""
    flags = ["-maxrregcount=32"]
    quiet = build(source, extra_cuda_cflags=flags, device_compiler=compiler)
    log = build(source, extra_cuda_cflags=[*flags, "-Xptxas=-v"], device_compiler=compiler).log
    (kernel,) = quiet.kernels
    assert (kernel.registers, kernel.shared_bytes, quiet.log) == (32, 396, "")
    assert kernel.spill_bytes > 0
    assert f" {kernel.spill_bytes} bytes spill stores" in log


def test_a_toolkit_header_that_only_nvrtc_reads_is_followed(tmp_path, monkeypatch):
    home = toolkit.home()
    include = (home / "include").resolve()
    (tmp_path / "include").mkdir()
    for path in [*home.glob("lib*"), home / "nvvm"]:
        (tmp_path / path.name).symlink_to(path)
    for path in include.iterdir():
        (tmp_path / "include" / path.name).symlink_to(path)
    monkeypatch.setenv("HOTJIT_CUDA_HOME", str(tmp_path))
    (tmp_path / "include" / "cuda_fp_outer.h").write_text("#include <inner.h>\n")
    source = "#ifdef __CUDA_ARCH__\n#include <cuda_fp_outer.h>\n#endif\n"
    codes = set()
    for value in (1, 2):
        (tmp_path / "include" / "inner.h").write_text(f"#define VALUE {value}\n")
        codes.add(code_of(build(source + "__global__ void k(int* x) { *x = VALUE; }")))
    assert len(codes) == 2


def test_concepts_and_traits_that_only_host_code_uses_need_no_fallback():
    source = """#define __cpp_consteval 201811L
        #include <bit>
        #include <concepts>
        static_assert(std::has_single_bit(8u) && !std::has_single_bit(6u));
        __global__ void bits(int* x) {
          static_assert(std::bit_ceil(5u) == 8 && std::bit_cast<int>(1.f) == 0x3F800000);
        }
        __device__ auto twice(std::integral auto n) { return 2 * n; }
        template <class T> struct Trait {};
        template <std::integral T> struct Trait<T> { static constexpr DLDataType kValue{}; };
        constexpr auto kDevice = [] { return std::string_view("cpu"); }();
        int width() { return Trait<int>::kValue.bits; }"""
    assert build(KERNEL + source, extra_cuda_cflags="-std=c++20").device_compiler == "nvrtc"


@pytest.mark.parametrize("compiler", ["nvrtc", "clang"])
def test_an_error_of_the_assembler_is_in_the_message(compiler):
    source = """__global__ void k(float* x) {
      __shared__ float s[20000];
      s[threadIdx.x] = *x;
      __syncthreads();
      *x = s[int(*x)];
    }"""
    with pytest.raises(hotjit.CompileError, match="uses too much shared data"):
        hotjit.build_inline(cuda_sources=source, arch="sm_90", device_compiler=compiler)


@pytest.mark.parametrize("compiler", ["nvrtc", "clang"])
def test_a_header_may_use_the_syntax_that_only_nvcc_accepts(tmp_path, compiler):
    text = """
        #define ROLLED #pragma unroll 1
        __global__ void k(volatile int* x) {
          int y;
          ROLLED
          for (int i = 0; i < 64; ++i) {
            asm("add.s32 %0, %1, %2;" : "=r"(y) : "r"(x[i]) "r"(i));
            x[i] = y;
          }
        }
        inline void run(int* x) { k << <1, 1 >> >(x); }"""
    codes = []
    for variant in (text, text.replace("#pragma unroll 1", '_Pragma("unroll 1")')):
        (tmp_path / "loose.cuh").write_text(variant)
        codes.append(code_of(build(f'#include "{tmp_path}/loose.cuh"', device_compiler=compiler)))
    assert codes[0] == codes[1]
    assert len(codes[0]) < 64 * 16, "the loop must not be unrolled"


@pytest.mark.parametrize("compiler", ["nvrtc", "clang"])
@pytest.mark.parametrize(
    ("arch", "expected"), [("sm_100", "0 0 0"), ("sm_100f", "1000 0 0"), ("sm_100a", "1000 1000 1")]
)
def test_a_target_with_a_suffix_has_nvccs_macros(compiler, arch, expected):
    names = [
        "__CUDA_ARCH_FAMILY_SPECIFIC__",
        "__CUDA_ARCH_SPECIFIC__",
        "__CUDA_ARCH_FEAT_SM100_ALL",
    ]
    source = "".join(
        f"#if __CUDA_ARCH__ && {name} != {value}\n#error {name}\n#endif\n"
        for name, value in zip(names, expected.split(), strict=True)
    )
    info = build(source + KERNEL, arch=arch, device_compiler=compiler)
    assert f"-arch {arch} ".encode() in info.device_code(arch)


@pytest.mark.parametrize("compiler", ["nvrtc", "clang"])
def test_nvccs_atomic_loads_and_stores_keep_their_order(compiler):
    source = """__global__ void k(int* x) {
      int seen = __nv_atomic_load_n(x, __NV_ATOMIC_ACQUIRE, __NV_THREAD_SCOPE_SYSTEM);
      __nv_atomic_store_n(x + 1, seen, __NV_ATOMIC_RELEASE, __NV_THREAD_SCOPE_SYSTEM);
    }"""
    ptx = build(source, arch="9.0+PTX", device_compiler=compiler).device_code("compute_90")
    assert re.search(rb"ld\.acquire\.sys.*st\.release\.sys", ptx, re.DOTALL)


@pytest.mark.parametrize(("header", "type_name"), [("bf16", "__nv_bfloat16"), ("fp16", "__half")])
def test_a_number_types_definitions_may_be_included_again(header, type_name):
    source = f"""#include <cuda_{header}.h>
        #include <cuda_{header}.hpp>
        __global__ void k({type_name}* x) {{ x[0] = x[1] + x[2]; }}"""
    assert build(source).device_compiler == "nvrtc"
