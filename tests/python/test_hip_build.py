"""Building and loading HIP with the real hiprtc and the real runtime. No GPU is needed."""

from pathlib import Path

import hotjit
import pytest
from support import code_object, cubin, toolkit

KERNEL = "__global__ void k(float* x, int n) { x[0] = x[1] / n; }\n"


def build(source=KERNEL, arch="gfx90a", **options):
    return hotjit.build_inline(cuda_sources=source, arch=arch, **options)


def code_of(info):
    return code_object.machine_code(info.device_code("gfx90a"), info.kernels[0].symbol)


def test_a_module_loads_and_its_host_code_runs():
    module = hotjit.load_inline(
        "int lanes();", KERNEL + "int lanes() { return warpSize; }", arch="gfx1030"
    )
    assert (module.lanes(), module.info.device_compiler) == (32, "hiprtc")


def test_clangs_bundler_reads_the_container(tmp_path):
    targets = ["gfx1030", "gfx90a:xnack+", "gfx90a:xnack-"]
    info = build(arch=targets)
    (tmp_path / "bundle").write_bytes(cubin.sections(Path(info.path).read_bytes())[".hip_fatbin"])
    tools = Path(toolkit.run("hipconfig", "--hipclangpath"))
    bundler = max(tools.glob("clang-offload-bundler*"))
    for target in targets:
        files = [f"--inputs={tmp_path / 'bundle'}", f"--outputs={tmp_path / 'one'}"]
        wanted = f"--targets=hipv4-amdgcn-amd-amdhsa--{target}"
        toolkit.run(bundler, "--unbundle", "--type=o", wanted, *files)
        assert (tmp_path / "one").read_bytes() == info.device_code(target)


def test_features_are_part_of_the_key():
    assert len({build(arch=arch).key for arch in ("gfx90a", "gfx90a:xnack-", "gfx90a:xnack+")}) == 3


def test_hipccs_flags_reach_their_halves():
    flags = "--offload-arch=gfx90a -ffast-math -munsafe-fp-atomics -fno-gpu-rdc"
    flags += " -mllvm -inline-threshold=9 -march=native"
    assert code_of(build(arch=None, extra_cuda_cflags=flags)) != code_of(build())
    assert code_of(build(extra_cuda_cflags="-Xarch_host -ffast-math")) == code_of(build())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"arch": "gfx777"}, "does not know gfx777"),
        ({"arch": "gfx1030:xnack+"}, "names a feature that gfx1030 does not have"),
        ({"device_compiler": "nvrtc"}, "nvrtc cannot compile for the hip backend"),
        ({"extra_cuda_cflags": "-fgpu-rdc"}, "-fgpu-rdc"),
        ({"extra_cuda_cflags": "--expt-relaxed-constexpr"}, "--expt-relaxed-constexpr"),
        ({"extra_cuda_cflags": "-fgpu-no-such-flag"}, "-fgpu-no-such-flag"),
    ],
)
def test_what_cannot_be_built_is_named(options, message):
    with pytest.raises(hotjit.CompileError, match=message):
        build(**options)


@pytest.mark.parametrize(
    ("source", "place", "message"),
    [
        ("\n__global__ void k(int* x) { *x = oops; }", (2, 34), "undeclared identifier 'oops'"),
        ("__device__ int f();\n__global__ void k() { f(); }", (1, 16), "undefined symbol 'f()'"),
        ("int f();\n__global__ void k() { f(); }", (2, 23), "'f'"),
    ],
)
def test_a_mistake_is_reported_once_at_the_users_line(source, place, message):
    with pytest.raises(hotjit.CompileError) as raised:
        build(source)
    ((file, *found, text),) = raised.value.diagnostics
    assert (file, tuple(found)) == ("cuda_sources[0]", place)
    assert message in text


def test_a_class_that_the_halves_lay_out_differently_is_refused():
    source = "struct S {\n#if __HIP_DEVICE_COMPILE__\nint b, a;\n#else\nint a, b;\n#endif\n};"
    with pytest.raises(hotjit.CompileError, match="'S' has another layout on the device"):
        build(source + "__global__ void k(S) {}")


def test_a_header_that_only_device_code_includes_is_followed(tmp_path):
    source = '#if __HIP_DEVICE_COMPILE__\n#include "v.h"\n#endif\n'
    source += "__global__ void k(int* x) { *x = VALUE; }"
    codes = []
    for value in (1, 2, 1):
        (tmp_path / "v.h").write_text(f"#define VALUE {value}\n")
        codes.append(code_of(build(source, extra_include_paths=tmp_path)))
    assert codes[0] == codes[2] != codes[1]


def test_device_code_may_assert_print_and_use_a_managed_variable():
    source = """__managed__ int count;
        __global__ void k(int* x) { assert(x != NULL); std::printf("%d", ++count); }
        int* where() { return &count; }"""
    assert build(source).device_compiler == "hiprtc"


@pytest.mark.parametrize("compiler", ["hiprtc", "clang"])
def test_a_switch_that_the_source_defines_reaches_hips_header(compiler, tmp_path):
    # ROCm 5 has no such switch, so this stands in for a header that tests it.
    (tmp_path / "hip").mkdir()
    (tmp_path / "hip/hip_version.h").write_text(
        "#include_next <hip/hip_version.h>\n"
        "#ifdef HIP_ENABLE_WARP_SYNC_BUILTINS\n#define SAW_SWITCH 1\n#endif"
    )
    source = """#ifdef HIP_ENABLE_WARP_SYNC_BUILTINS
        #error it is not defined yet
        #endif
        #define HIP_ENABLE_WARP_SYNC_BUILTINS
        #include <hip/hip_runtime.h>
        int f() { return SAW_SWITCH; }"""
    options = {"extra_include_paths": tmp_path, "extra_cuda_cflags": "-Werror"}
    module = hotjit.load_inline(
        cuda_sources=source + KERNEL, arch="gfx90a", device_compiler=compiler, **options
    )
    assert module.f() == 1


def test_an_incomplete_toolkit_is_explained(tmp_path, monkeypatch):
    monkeypatch.setenv("HOTJIT_ROCM_HOME", str(tmp_path))
    with pytest.raises(hotjit.CompileError, match=r"HOTJIT_ROCM_HOME(.|\n)*lacks libamdhip64"):
        build()
