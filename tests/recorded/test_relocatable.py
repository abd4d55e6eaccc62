"""Device code that is linked across sources. nvcc's build of the same sources is the reference."""

import ctypes
import shutil
import sys
from pathlib import Path

import hotjit
import pytest
from support import cubin, toolkit
from support.producers import Array

PROGRAM = sorted((Path(__file__).parent / "program").glob("*.cu"))
RUN = "void run(float* x, int n) { k<<<1, 1>>>(x); }"
CALLER = "__device__ float f(float);\n__global__ void k(float* x) { *x = f(*x); }\n" + RUN
CALLEE = "__device__ float f(float x) { return x + 1; }"
NESTED = """
static __global__ void child(float* x) { *x = 1; }
__global__ void k(float* x) { child<<<1, 2, 0, cudaStreamFireAndForget>>>(x); }
"""
EACH = "template <class F> __global__ void each(F f) { f(); }\n"
both_compilers = pytest.mark.parametrize("compiler", ["nvrtc", "clang"])


@pytest.fixture
def write(tmp_path):
    def write(*texts):
        paths = [tmp_path / f"{name}.cu" for name in "abc"[: len(texts)]]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text)
        return paths

    return write


def load(files, flags="-rdc=true", **options):
    if "arch=" not in flags:
        options.setdefault("arch", "sm_90")
    return hotjit.load(files, functions="run", extra_cuda_cflags=flags, **options)


def nvcc_that_can_optimise(folder):
    """NVIDIA's wheels keep libnvvm where nvlink does not look, so this rearranges the toolkit."""
    home = toolkit.home()
    for part in ("bin", "nvvm/lib64"):
        (folder / part).mkdir(parents=True)
    shutil.copy(home / "bin/nvcc", folder / "bin")
    (folder / "nvvm/lib64/libnvvm.so").symlink_to(next(home.glob("**/libnvvm.so.4")))
    for path in (*home.iterdir(), *home.glob("bin/*"), *home.glob("nvvm/*")):
        if not (link := folder / path.relative_to(home)).exists():
            link.symlink_to(path)
    return folder / "bin/nvcc"


def build_with_nvcc(files, flags, folder):
    library = folder / "reference.so"
    # With -cudart=none, nvcc would skip the device link. The recorder has the runtime's soname.
    link = ["-shared", "-Xcompiler=-fPIC", "-cudart=shared"]
    nvcc = nvcc_that_can_optimise(folder) if "-dlto" in flags else "nvcc"
    toolkit.run(nvcc, *flags.split(), "--no-compress", *link, *files, "-o", library)
    return lambda: ctypes.CDLL(library)._Z3runPfi(ctypes.c_void_p(0x1000), 1024)


def copied_variables(cuda):
    calls = [call for call in cuda.calls if "Symbol" in call[0]]
    return [cuda.variables[call[2 if "FromSymbol" in call[0] else 1]] for call in calls]


def wrappers(cuda):
    return {call[1] for call in cuda.calls if "Register" in call[0]}


def without_code(launches):
    return [(one.symbol, one.grid, one.block, one.shared_bytes, one.arguments) for one in launches]


@pytest.mark.parametrize("flags", ["-arch=sm_90 -rdc=true", "-arch=sm_90 -rdc=true -dlto"])
def test_a_program_launches_what_nvccs_build_does(flags, cuda, tmp_path):
    build_with_nvcc(PROGRAM, flags, tmp_path)()
    expected, variables = cuda.launches, copied_variables(cuda)
    cuda.reset()
    module = load(PROGRAM, flags, device_compiler="nvrtc")
    module.run(Array(), 1024)
    assert len(expected) == 4
    assert cuda.launches == expected
    assert copied_variables(cuda) == variables
    assert len(wrappers(cuda)) == 1
    assert module.info.log == ""

    cuda.reset()
    load(PROGRAM, "-rdc=true", device_compiler="clang").run(Array(), 1024)
    assert without_code(cuda.launches) == without_code(expected)
    assert copied_variables(cuda) == variables


@pytest.mark.parametrize("flags", ["-dlto", "-gencode arch=compute_90,code=lto_90", "-arch=lto_90"])
def test_link_time_optimisation_inlines_across_sources(write, flags):
    files = write(CALLER, CALLEE)
    assert ".text._Z1ff" in cubin.sections(load(files, "-dc").info.device_code("sm_90"))
    assert ".text._Z1ff" not in cubin.sections(load(files, flags).info.device_code("sm_90"))


@pytest.mark.parametrize(
    ("flags", "compiler"), [("-rdc=true", "nvrtc"), ("-rdc=true", "clang"), ("-dlto", "nvrtc")]
)
def test_private_kernels_and_variables_of_one_name_stay_apart(write, cuda, flags, compiler):
    source = """
        static __device__ TYPE value;
        namespace { __constant__ TYPE hidden[2]; __global__ void j(float* x) { *x = hidden[1]; } }
        static __global__ void k(float* x) { *x = value * 3; }
        void NAME(float* x, int n) {
          cudaMemcpyToSymbol(value, x, 1); cudaMemcpyToSymbol(hidden, x, 1);
          k<<<1, 1>>>(x); j<<<1, 1>>>(x); THEN;
        }"""
    first = "#define TYPE char\n#define NAME run\n#define THEN next(x, n)\nvoid next(float*, int);"
    second = "#define TYPE double\n#define NAME next\n#define THEN"
    module = load(write(first + source, second + source), flags, device_compiler=compiler)
    module.run(Array(), 1)
    assert len({one.symbol for one in cuda.launches}) == 4
    assert len({one.code for one in cuda.launches}) == 4
    names, sizes = zip(*copied_variables(cuda), strict=True)
    assert (len(set(names)), sizes) == (4, (1, 2, 8, 16))
    assert ("no link-time optimisation" in module.info.log) == (flags == "-dlto")


@pytest.mark.parametrize("flags", ["-rdc=true", "-dlto", "-rdc=true -G"])
def test_nvrtcs_code_and_the_fallbacks_call_each_other(write, cuda, flags):
    falls_back = f"""{CALLEE} __device__ void g(); {EACH}
        void other() {{ each<<<1, 1>>>([] __device__ {{ g(); }}); }}"""
    first = "__device__ void g() {} void other();" + CALLER.replace("(x); }", "(x); other(); }")
    module = load(write(first, falls_back), flags)
    module.run(Array(), 1)
    assert "lambda" in module.info.fallback_reason
    assert ["each" in one.symbol for one in cuda.launches] == [False, True]


@pytest.mark.parametrize(
    ("flags", "compiler"),
    [("-rdc=true -lcudadevrt", "nvrtc"), ("-rdc=true", "clang"), ("-dlto", "nvrtc")],
)
def test_a_launch_from_device_code_links_the_device_runtime(write, cuda, flags, compiler):
    module = load(write(NESTED + RUN), flags, device_compiler=compiler, arch="9.0+PTX")
    module.run(Array(), 1)
    names = " ".join(cubin.sections(module.info.device_code("sm_90")))
    assert "child" in names
    assert "memset_3d_device" in names
    assert module.info.stream_mode == "redirect"
    assert "no link-time optimisation" not in module.info.log
    (wrapper,) = wrappers(cuda)
    _, runtime = cuda.relocatable_fatbins(wrapper)
    assert runtime in next(toolkit.home().glob("lib*/libcudadevrt.a")).read_bytes()


def test_ptx_is_left_for_the_driver_to_link_as_nvcc_leaves_it(write, cuda, tmp_path):
    def describe():
        (wrapper,) = wrappers(cuda)
        images = [list(cubin.images(fatbin)) for fatbin in cuda.relocatable_fatbins(wrapper)]
        # All of each header but the size.
        return [[header[:8] + header[16:] for header, _ in own] for own in images]

    flags, files = "-arch=compute_80 -rdc=true", write(CALLER, CALLEE)
    cuda.failures["launch"] = 209
    build_with_nvcc(files, flags, tmp_path)()
    expected = describe()
    cuda.reset()
    info = load(files, flags).info
    assert describe() == expected[:2]
    assert b".visible .func" in info.device_code("compute_80", 1)


@both_compilers
def test_each_target_is_linked_from_its_own_architecture(write, compiler):
    callee = "__device__ float f(float) { return __CUDA_ARCH__; }"
    flags = "-rdc=true -gencode arch=compute_80,code=[sm_80,sm_86,compute_80] -arch=sm_90a"
    info = load(write(CALLER, callee), flags, device_compiler=compiler).info
    for target, as_float in {
        "sm_80": 0x44480000,
        "sm_86": 0x44480000,
        "sm_90a": 0x44610000,
    }.items():
        assert as_float.to_bytes(4, "little") in cubin.machine_code(
            info.device_code(target), "_Z1ff"
        )
    assert b".target sm_90\n" in info.device_code("compute_90")
    assert info.kernels[0].registers > 0


@both_compilers
def test_sources_share_a_managed_variable(write, cuda, compiler):
    user = "extern __managed__ int total; void run(float*, int n) { total = n; }"
    module = load(write(user, "__managed__ int total;"), device_compiler=compiler)
    ((_, _, pointer, *_),) = [call for call in cuda.calls if "RegisterManagedVar" in call[0]]
    total = ctypes.c_int()
    ctypes.c_void_p.from_address(pointer).value = ctypes.addressof(total)
    module.run(Array(), 7)
    assert total.value == 7


def test_a_drop_in_links_its_sources(write, cuda, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)  # it would bring the real runtime
    monkeypatch.setenv("TVM_FFI_CUDA_ARCH_LIST", "9.0")
    export = """#include <tvm/ffi/function.h>
        void go() { run(nullptr, 1); }
        TVM_FFI_DLL_EXPORT_TYPED_FUNC(go, go);"""
    files = list(map(str, write(f"{CALLER}\n{export}", CALLEE)))
    hotjit.tvm_ffi.load("m", cuda_files=files, extra_cuda_cflags=["-rdc=true"]).go()
    assert [one.symbol for one in cuda.launches] == ["_Z1kPf"]


@both_compilers
@pytest.mark.parametrize(
    ("sources", "place"),
    [
        ((CALLER, CALLEE), r"a.cu:1:18"),
        ((NESTED + RUN,), ""),
        (("__global__ void k(float* x) { *x = cudaGetLastError(); }" + RUN,), ""),
        (
            (
                "extern __device__ int v;\n__global__ void k(float* x) { *x = v; }" + RUN,
                "__device__ int v;",
            ),
            "a.cu:1:23",
        ),
        (
            (
                "extern __constant__ int v;\nvoid run(float* x) { cudaMemcpyToSymbol(v, x, 4); }",
                "__constant__ int v;",
            ),
            "a.cu:1:25",
        ),
    ],
    ids=["function", "launch", "runtime", "variable", "variable_on_host"],
)
def test_without_the_flag_the_error_names_it(write, sources, place, compiler):
    with pytest.raises(hotjit.CompileError, match=f"{place}.*error: .*-rdc=true"):
        load(write(*sources), "", device_compiler=compiler)


def test_an_extern_variable_that_a_source_only_declares_needs_no_flag(write):
    user = "extern __device__ int v; __global__ void k(float*) {}" + RUN
    assert load(write(user, "__device__ int v;"), "").info.kernels


@pytest.mark.parametrize("flags", ["-rdc=true", "-dlto", "-rdc=true -arch=compute_90"])
def test_a_missing_or_repeated_definition_is_an_error_at_its_line(write, flags):
    with pytest.raises(hotjit.CompileError, match=r"b.cu:1:18: error: undefined symbol 'f\(float"):
        load(write("__device__ int v;", CALLER), flags)
    with pytest.raises(hotjit.CompileError, match=r"c.cu:1:18: .* of both .*b.cu and .*c.cu"):
        load(write(CALLER, CALLEE, CALLEE), flags)


@pytest.mark.parametrize("flags", ["-rdc=true", "-dlto"])
def test_a_host_function_is_an_error_only_where_a_kernel_reaches_it(write, flags):
    callee = "float slow() { return 1; }\n__host__ __device__ float f(float) { return slow(); }"
    assert load(write("__global__ void k(float*) {}" + RUN, callee), flags).info.kernels
    with pytest.raises(hotjit.CompileError, match=r"b.cu:1:7: .* the host function 'slow'"):
        load(write(CALLER, callee), flags)
