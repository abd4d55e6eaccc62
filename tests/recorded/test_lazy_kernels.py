"""With lazy_kernels, each kernel is compiled and registered when it is first used."""

import sys
import threading

import hotjit
import pytest
from support import cubin
from support.processes import run

KINDS = """
template <int N> __global__ void made(int n) { printf("%d", n * N); }
template __global__ void made<3>(int);
__global__ void plain(float x) { if (x > 1) __trap(); }
namespace space { static __global__ void hidden(float* x) { *x = __expf(*x); } }
extern "C" __global__ void unmangled(int* x) { *x += 2; }
#define DEFINE(name, value) __global__ void name##_kernel(int* x) { *x = value; }
DEFINE(first, 1)
DEFINE(second, 2)
void run(int which) {
  if (which == 0) made<2><<<1, 2>>>(5);
  if (which == 1) made<3><<<1, 2>>>(5);
  if (which == 2) plain<<<3, 4>>>(0.5f);
  if (which == 3) space::hidden<<<1, 1>>>(nullptr);
  if (which == 4) unmangled<<<1, 1>>>(nullptr);
  if (which == 5) first_kernel<<<1, 1>>>(nullptr);
  if (which == 6) second_kernel<<<1, 1>>>(nullptr);
}"""
PAIR = """
__global__ void good(int n) { if (n) __trap(); }
__global__ void bad(int n) { n = undeclared; }
"""


def lazy(source, **options):
    return hotjit.load_inline(cuda_sources=source, arch="sm_90", lazy_kernels=True, **options)


def registered(cuda):
    return [cuda.kernels[call[2]][1] for call in cuda.calls if call[0] == "__cudaRegisterFunction"]


def test_each_kernel_has_the_eager_builds_machine_code(cuda, unseen):
    module = lazy(KINDS + unseen)
    assert (module.info.is_lazy, len(module.info.kernels), cuda.calls) == (True, 7, [])
    for which in range(7):
        module.run(which)
        assert registered(cuda) == [launch.symbol for launch in cuda.launches]
    launches = cuda.launches
    cuda.reset()
    eager = hotjit.load_inline(cuda_sources=KINDS + unseen, arch="sm_90")
    for which in range(7):
        eager.run(which)
    assert not eager.info.is_lazy
    assert cuda.launches == launches


@pytest.mark.parametrize("which", [0, 2, 5])
def test_no_other_kernel_is_compiled(cuda, which, unseen):
    lazy(KINDS + unseen).run(which)
    (wrapper,) = [call[1] for call in cuda.calls if call[0] == "__cudaRegisterFunction"]
    sections = cubin.sections(cuda.image(wrapper))
    codes = {name: code for name, code in sections.items() if name.startswith(".text.")}
    del codes[".text." + cuda.launches[0].symbol]
    assert len(set(codes.values())) == 1, "all others must be the same empty kernel"


def test_a_second_launch_registers_nothing(cuda, unseen):
    module = lazy(PAIR + unseen)
    module.good[1, 1](0)
    module.good[1, 1](1)
    assert (len(registered(cuda)), len(cuda.launches)) == (1, 2)


@pytest.mark.parametrize(
    "question",
    [
        "cudaFuncAttributes a; cudaFuncGetAttributes(&a, good);",
        "cudaFuncSetAttribute(good, cudaFuncAttributeMaxDynamicSharedMemorySize, 1);",
        "int n; cudaOccupancyMaxActiveBlocksPerMultiprocessor(&n, good, 32, 0);",
        "cudaLaunchConfig_t c{{1}, {1}}; cudaLaunchKernelEx(&c, good, 0);",
        "int n = 0; void* a[] = {&n}; cudaLaunchCooperativeKernel((void*)good, 1, 1, a);",
        "void (*table[])(int) = {bad, good}; table[1]<<<1, 1>>>(0);",
        "cudaKernelNodeParams p{(void*)good}; cudaGraphAddKernelNode(0, 0, 0, 0, &p);",
        "cudaGraphNodeParams p{cudaGraphNodeTypeKernel}; p.kernel.func = (void*)good;"
        "cudaGraphNodeSetParams(0, &p);",
    ],
)
def test_a_kernel_is_registered_before_the_runtime_hears_of_it(cuda, question):
    lazy(PAIR + f"void ask() {{ {question} }}").ask()
    names = [call[0] for call in cuda.calls if "Get" not in call[0] or "Func" in call[0]]
    assert registered(cuda) == ["_Z4goodi"]
    assert names.index("__cudaRegisterFunction") < len(names) - 1


def test_a_cpp_file_may_launch_another_files_kernel(cuda):
    host = """#include <cuda_runtime.h>
void good(int n);
void run(int n) { void* arguments[] = {&n}; cudaLaunchKernel((void*)good, 1, 1, arguments); }"""
    lazy(PAIR, cpp_sources=host, functions=["run"]).run(7)
    assert [launch.arguments for launch in cuda.launches] == [[b"\7\0\0\0"]]


def test_an_error_raises_from_the_call_that_needs_the_kernel(cuda):
    guard = "struct Guard { ~Guard() { cudaFree(nullptr); } };"
    module = lazy(PAIR + guard + "void run() { Guard guard; bad<<<1, 1>>>(0); }")
    for call in (module.run, lambda: module.bad[1, 1](0)):
        with pytest.raises(hotjit.CompileError, match=r"cuda_sources\[0\]:3:.*undeclared"):
            call()
    module.good[1, 1](0)
    assert [call[0] for call in cuda.work()] == ["cudaFree", "launch"]


def test_an_error_on_a_thread_of_the_modules_does_not_end_the_process(cuda, capfd):
    source = "#include <thread>\nvoid run() { std::thread([] { bad<<<1, 1>>>(0); }).join(); }"
    cuda.failures["launch"] = 98
    with pytest.raises(RuntimeError, match="bad"):
        lazy(PAIR + source, release_gil=True).run()
    assert "undeclared" in capfd.readouterr().err


STATE = """
__device__ int counter;
__constant__ int step;
%s
__global__ void writes(int) { %s += step; }
__global__ void reads(int) { printf("%%d", %s); }
__global__ void apart(int) { __trap(); }
void set(int value) { cudaMemcpyToSymbol(step, &value, sizeof value); }
"""


@pytest.mark.parametrize("first", ["writes", "reads", "set"])
@pytest.mark.parametrize(
    ("helper", "use", "is_apart"),
    [
        ("", "counter", True),
        (
            "__device__ int& a() { return counter; } __device__ int& b() { return a(); }",
            "b()",
            True,
        ),
        ("template <class T> __device__ T& own() { static T n; return n; }", "own<int>()", True),
        ("__device__ int* pointer = &counter;", "*pointer", False),
        (
            "template <int* P> struct At { static __device__ int& it() { return *P; } };"
            "typedef At<&counter> Own;",
            "Own::it()",
            False,
        ),
        (
            "#define GET(name, of) __device__ int& name() { return of; }\nGET(get_it, counter)",
            "get_it()",
            False,
        ),
        ("__device__ int __cuda_count;", "__cuda_count", True),
        ("#define COUNTER counter", "COUNTER", False),
        ("#define JOIN(a, b) a##b", "JOIN(coun, ter)", False),
        ("struct S { __device__ int& operator*() { return counter; } };", "*S()", False),
    ],
)
def test_kernels_that_share_a_variable_share_their_code(cuda, helper, use, is_apart, first, unseen):
    module = lazy(STATE % (helper, use, use) + unseen)
    module.set(1) if first == "set" else module[first][1, 1](0)
    calls = [call for call in cuda.calls if "Register" in call[0]]
    assert len({call[1] for call in calls}) == 1
    assert set(registered(cuda)) >= {"_Z6writesi", "_Z5readsi"}
    assert "step" in [cuda.variables[call[2]][0] for call in calls if call[0].endswith("Var")]
    assert ("_Z5aparti" not in registered(cuda)) == is_apart


@pytest.mark.parametrize(
    ("kernel", "launched"),
    [
        ("template <int* P> __global__ void k(int) { ++*P; }", "k<&count>"),
        (
            "__device__ void up() { ++count; } template <auto F> __global__ void k(int) { F(); }",
            "k<up>",
        ),
        ('__global__ void k(int) { asm volatile("st.global.u32 [count], 1;"); }', "k"),
    ],
)
def test_a_variable_that_a_kernel_gets_without_naming_it_is_shared_too(cuda, kernel, launched):
    host = f"void run(int n) {{ cudaMemcpyToSymbol(count, &n, 4); {launched}<<<1, 1>>>(0); }}"
    lazy(f"__device__ int count; {kernel} __global__ void apart(int) {{}} {host}").run(1)
    assert len({call[1] for call in cuda.calls if "Register" in call[0]}) == 1
    assert len(registered(cuda)) == 1


def test_a_use_that_names_do_not_show_is_an_error_and_not_a_second_copy():
    source = """__device__ int count;
__global__ void named(int) { ++count; }
__global__ void split(int) { asm volatile("st.global.u32 [cou" "nt], 1;"); }"""
    module = lazy(source + "__global__ void apart(int) {}")
    module.named[1, 1](0)
    with pytest.raises(hotjit.CompileError, match=r"use 'count'\. Build it without lazy_kernels"):
        module.split[1, 1](0)


def test_a_body_that_several_kernels_share_is_not_emptied(cuda, tmp_path):
    heads = "__global__ void\n#ifdef ONE\none(int)\n#else\ntwo(int)\n#endif\n"
    (tmp_path / "k.h").write_text(heads + '{ printf("%d", 0x1234567); }')
    source = '#include "k.h"\n#define ONE\n#include "k.h"\nvoid run() { one<<<1, 1>>>(0); }'
    lazy(source, extra_include_paths=tmp_path).run()
    assert (0x1234567).to_bytes(4, "little") in cuda.launches[0].code


def test_a_pointer_to_a_device_function_joins_all_kernels(cuda):
    source = """__device__ int twice(int n) { return 2 * n; }
__global__ void store(void* to) { *(int (**)(int))to = twice; }
__global__ void call(void* from) { printf("%d", (*(int (**)(int))from)(1)); }
void run() { store<<<1, 1>>>(nullptr); }"""
    lazy(source).run()
    assert len(registered(cuda)) == 2


def test_a_slice_that_nvrtc_refuses_falls_back_at_first_use(cuda, tmp_path):
    (tmp_path / "value.h").write_text("constexpr int kValue = 1;")
    source = """#include "value.h"
struct Flexible { int size; int items[]; };
__global__ void k(int n) { Flexible f{n}; if (f.size == kValue) __builtin_trap(); asm("" :: "r"(n));
  int vla[2] = {[1] = 2}; printf("%d", vla[n]); }"""
    options = {"arch": "sm_90", "extra_include_paths": tmp_path}
    modules = [lazy(source + end, extra_include_paths=tmp_path) for end in ("", "\n")]
    assert modules[0].info.is_lazy
    modules[0].k[1, 1](0)
    eager = hotjit.build_inline(cuda_sources=source, **options)
    assert eager.device_compiler == "clang"
    assert cuda.launches[0].code == cubin.machine_code(eager.device_code("sm_90"), "_Z1ki")
    (tmp_path / "value.h").write_text("constexpr int kValue = 2;")
    with pytest.raises(hotjit.CompileError, match=r"value\.h.* Load the module again"):
        modules[1].k[1, 1](0)


def test_a_kernel_is_built_from_the_headers_that_its_module_was(cuda, tmp_path):
    source = '#include "value.h"\n__global__ void k(int) { printf("%d", kValue); }'
    (tmp_path / "value.h").write_text("constexpr int kValue = 0x1234567;")
    module = lazy(source, extra_include_paths=tmp_path)
    (tmp_path / "value.h").write_text("constexpr int kValue = 2;")
    module.k[1, 1](0)
    assert (0x1234567).to_bytes(4, "little") in cuda.launches[0].code


def test_threads_that_race_compile_once(cuda, capfd, unseen):
    module = lazy(PAIR + unseen, release_gil=True, verbose=True)
    threads = [threading.Thread(target=module.good[1, 1], args=(0,)) for _ in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (len(registered(cuda)), len(cuda.launches)) == (1, 8)
    assert capfd.readouterr().err.count("built a kernel of") == 1


def test_a_first_launch_during_a_capture_calls_nothing_that_would_end_it(cuda, unseen):
    module = lazy(PAIR + "void run() { good<<<1, 1>>>(0); }" + unseen)
    cuda.capturing.add(0x50)
    with hotjit.use_stream(0x50, "cuda:0"):
        module.run()
    assert cuda.work() == [("launch", 0x50)]


def test_a_constructor_may_launch(cuda):
    lazy(PAIR + "static int launched = (good<<<1, 1>>>(0), 1);")
    assert len(cuda.launches) == 1


def test_an_exported_module_is_complete(cuda, tmp_path, monkeypatch, unseen):
    key = lazy(KINDS + unseen).info.key
    run([sys.executable, "-m", "hotjit", "cache", "export", tmp_path / "bundle", key])
    with monkeypatch.context() as patch:
        patch.setenv("HOTJIT_CACHE_DIR", str(tmp_path / "other"))
        patch.setenv("HOTJIT_NO_COMPILE", "1")
        run([sys.executable, "-m", "hotjit", "cache", "import", tmp_path / "bundle"])
        module = lazy(KINDS + unseen)
        for which in range(7):
            module.run(which)
    assert (module.info.is_lazy, len(cuda.launches)) == (False, 7)


def test_a_kernel_that_is_not_cached_obeys_no_compile(monkeypatch, unseen):
    module = lazy(PAIR + unseen)
    monkeypatch.setenv("HOTJIT_NO_COMPILE", "1")
    with pytest.raises(hotjit.CompileError, match=r"HOTJIT_NO_COMPILE.*without lazy_kernels"):
        module.good[1, 1](0)


def test_a_saved_or_prebuilt_module_is_whole(tmp_path, unseen):
    assert not lazy(KINDS + unseen, build_directory=tmp_path).info.is_lazy
    built = hotjit.build_inline(cuda_sources=KINDS, arch="sm_90", lazy_kernels=True)
    assert lazy(KINDS).info.path == built.path


def test_asking_for_the_device_code_compiles_all_of_it(unseen):
    info = lazy(KINDS + unseen).info
    sections = cubin.sections(info.device_code("sm_90"))
    assert sum(name.startswith(".text.") for name in sections) == 7


@pytest.mark.parametrize(
    ("source", "options"),
    [
        ("__managed__ int n; __global__ void k(int) { ++n; }", {}),
        ("__device__ float pool[1 << 24]; __global__ void k(int) {}", {}),
        ("__global__ void k(int) {}", {"extra_cuda_cflags": "-rdc=true"}),
        ("__global__ void k(int) {}", {"device_compiler": "clang"}),
    ],
)
def test_a_source_that_cannot_be_lazy_is_built_at_once(cuda, source, options):
    assert not lazy(source, **options).info.is_lazy
    assert len(registered(cuda)) == 1


def test_it_is_off_unless_the_variable_is_set(monkeypatch, unseen):
    assert not hotjit.load_inline(cuda_sources=KINDS, arch="sm_90").info.is_lazy
    monkeypatch.setenv("HOTJIT_LAZY_KERNELS", "1")
    assert hotjit.load_inline(cuda_sources=KINDS + unseen, arch="sm_90").info.is_lazy
