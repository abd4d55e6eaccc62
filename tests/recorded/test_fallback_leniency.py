"""Clang's device back end accepts what NVRTC accepts, and gives it the same meaning."""

import ctypes
import re

import hotjit
import pytest
from support import toolkit

both_compilers = pytest.mark.parametrize("compiler", ["nvrtc", "clang"])


def ptx_of(source, compiler, arch="90", flags=""):
    """It is also assembled."""
    targets = [f"sm_{arch}", f"compute_{arch}"]
    info = hotjit.build_inline(
        None, source, arch=targets, device_compiler=compiler, extra_cuda_cflags=flags
    )
    return re.sub(r"[ \t]+", " ", info.device_code(targets[1]).decode())


@both_compilers
def test_inline_ptx_is_read_as_nvcc_reads_it(compiler):
    source = r"""
        #define READ(name, to) asm volatile("mov.u32 %0, %" #name ";" : "=r"(to))
        template <bool kSaturates> struct Mode { static constexpr char text[] = ".sat"; };
        template <> struct Mode<false> { static constexpr char text[] = ""; };
        template <bool kSaturates> __device__ void add(int& x, int y) {
          asm("add%1.s32 %0, %0, %2;" : "+r"(x) : "C"(Mode<kSaturates>::text), "r"(y));
        }
        __global__ void k(int* x) {
          asm volatile("mov.u32 %0, %laneid; mov.u32 %1, %%warpid;" : "=r"(x[0]), "=r"(x[1]));
          READ(tid.y, x[2]);
          asm volatile("{ .reg .b32 %own; mov.u32 %own, %ntid.z; }");
          asm volatile("bar.sync %0;" : : "n"(2 + 3));
          asm("neg.s32 %0, %0;" : "+r"((int)x[3]));
          add<true>(x[4], x[5]);
          add<false>(x[6], x[7]);
        }"""
    ptx = ptx_of(source, compiler)
    for text in (" %laneid;", " %warpid;", " %tid.y;", " %ntid.z;", "bar.sync 5;", "add.sat.s32 %"):
        assert text in ptx


@both_compilers
def test_a_shared_variable_is_never_initialised(compiler):
    source = """
        struct Best { float value = 12345; __device__ ~Best() {} };
        struct Counter { __device__ Counter() : n(54321) {} int n; };
        template <class T> __global__ void k(float* x) {
          __shared__ T best[32];
          __shared__ Counter counter;
          best[threadIdx.x].value = *x;
          __syncthreads();
          *x = best[1].value + counter.n++;
        }
        template __global__ void k<Best>(float*);"""
    assert not re.search("54321|4640E400|1178657792", ptx_of(source, compiler))
    with pytest.raises(hotjit.CompileError, match="initiali"):
        ptx_of("struct S { int n; }; __global__ void k() { __shared__ S s = {1}; }", compiler)


def test_shared_addresses_have_32_bits_and_a_sources_pointers_64():
    source = """
        struct Node { float* data; char tag; };
        __global__ void k(Node node) {
          __shared__ float* slots[32];
          static_assert(sizeof slots == 256 && sizeof(&slots) == 8 && sizeof(Node) == 16);
          slots[threadIdx.x] = node.data;
          __syncthreads();
          *slots[node.tag] = __cvta_generic_to_shared(slots);
        }"""
    assert re.search(r"st\.shared\.[bu]64 \[%r\d", ptx_of(source, "clang"))


@both_compilers
@pytest.mark.parametrize(
    "declaration", ["__managed__ int n", "namespace a { static __managed__ int n"]
)
def test_a_managed_variable_is_managed(cuda, unseen, compiler, declaration):
    source = f"""{declaration} = 3; {"} using a::n;" * ("{" in declaration)}
        __global__ void k() {{ ++n; }} int get() {{ return n; }}"""
    module = hotjit.load_inline(
        cuda_sources=source + unseen, arch="9.0+PTX", device_compiler=compiler
    )
    ((_, _, pointer, _, name, *_),) = [call for call in cuda.calls if "ManagedVar" in call[0]]
    declared = rb"\.attribute\(\.managed\) [^;]* %s = 3;" % re.escape(ctypes.string_at(name))
    assert re.search(declared, module.info.device_code("compute_90"))
    value = ctypes.c_int(8)
    ctypes.c_void_p.from_address(pointer).value = ctypes.addressof(value)
    assert module.get() == 8


def test_the_atomic_built_ins_give_nvrtcs_instructions():
    calls = """
        *i = fetch_add(i, 1, $RELAXED); *i = fetch_sub(i, *u, $SEQ_CST, @BLOCK);
        *f = fetch_add(f, 2, $ACQ_REL, @CLUSTER); sub(d, 2, $RELEASE, @DEVICE);
        *u = fetch_min(u, 3, $CONSUME, @THREAD); max(l, 4, $ACQUIRE);
        *u = fetch_xor(u, 5, $RELAXED);
        and(l, 6, $RELAXED); or(i, 7, $RELAXED, @SYSTEM); *c = load_n(c + 1, $SEQ_CST, @DEVICE);
        load(d, d + 1, $ACQUIRE); store_n(h, 1, $RELEASE); store(f, f + 1, $SEQ_CST, @BLOCK);
        *l = exchange_n(l, 8, $ACQUIRE); exchange(q, q + 1, q + 2, $RELAXED, @DEVICE);
        *i = compare_exchange_n(h, h + 1, 9, false, $ACQ_REL, $ACQUIRE, @DEVICE);
        *i = compare_exchange(d, d + 1, d + 2, true, $RELAXED, $RELAXED);
        thread_fence($ACQ_REL, @BLOCK); thread_fence($SEQ_CST);"""
    calls = re.sub(r"(\w+\()", r"__nv_atomic_\1", calls)
    calls = calls.replace("$", "__NV_ATOMIC_").replace("@", "__NV_THREAD_SCOPE_")
    source = f"""__global__ void k(char* c, short* h, int* i, unsigned* u, long long* l, float* f,
                                   double* d, __int128* q) {{ {calls} }}"""
    pattern = r"\b(?:atom|fence|ld|st)\.\S*(?:cta|cluster|gpu|sys)[\w.]*"
    nvrtcs, clangs = (re.findall(pattern, ptx_of(source, name)) for name in ("nvrtc", "clang"))
    assert len(nvrtcs) == 22
    assert clangs == nvrtcs


@both_compilers
def test_the_intrinsics_that_clangs_headers_lack(compiler):
    source = """
        struct alignas(16) Wide { long long low, high; };
        __global__ void k(size_t* n, float2* p, float* f, Wide* w, const __grid_constant__ int c) {
          __stcs(n, __ldcg(n + 1) + __ldca(n + 2) + __ldlu(n + 3) + __ldcs(n + 4));
          __stwb(f, __tanhf(f[1]));
          __stcg(f + 1, nanf(""));
          p[0] = __ffma2_rd(__fadd2_rn(p[1], p[2]), __fmul2_rz(p[3], p[4]), p[5]);
          w[1] = atomicCAS_block(w, w[2], atomicExch(w, w[3]));
          n[5] = __nv_bswap64(n[6]) + __isGridConstant(&c) + __vimax3_s32(n[7], 1, c);
          n[8] = (size_t)__nv_aligned_device_malloc(8, 64);
          static_assert(decltype(__reduce_add_sync(1, c))(-1) < 0);
          static_assert(!__nv_is_extended_device_lambda_closure_type(int));
        }"""
    ptx = ptx_of(source, compiler, "100", "-ftz=true")
    for text in ("st.global.cs.u64", "ld.global.lu.u64", "tanh.approx.f32", "fma.rm.ftz.f32x2"):
        assert text in ptx
    assert re.search(r"atom\S*\.cta\S*\.b128", ptx)


def test_cooperative_groups_have_clusters():
    source = """#include <cooperative_groups.h>
        __global__ void k() { cooperative_groups::this_cluster().sync(); }"""
    assert "barrier.cluster.wait" in ptx_of(source, "clang")


def test_a_device_lambda_may_use_them_too():
    source = """
        template <class F> __global__ void each(F f) { f(); }
        void run(float* x) {
          each<<<1, 1>>>([x] __device__ {
            unsigned lane;
            asm("mov.u32 %0, %laneid;" : "=r"(lane));
            __stcs(x, __nv_atomic_fetch_add(x, lane, __NV_ATOMIC_RELAXED));
          });
        }"""
    assert "atom.add.relaxed.sys.f32" in ptx_of(source, "auto")


def test_a_kernels_annotations_give_nvrtcs_directives():
    source = """
        template <int kCount> __global__ void __maxnreg__(kCount) a() {}
        template __global__ void a<40>();
        __global__ void __cluster_dims__(2, 1, 1) __launch_bounds__(128, 2) b() {}
        __global__ void __block_size__((32, 2, 1), (4, 1, 1)) c() {}
        __global__ void __block_size__((64, 1, 1)) d() {}
        __global__ void __cluster_dims__() e() {}"""
    pattern = r"^\.(?:max|min|req|blocks|explicit)[\w ,]*\w"
    nvrtcs, clangs = (
        sorted(re.findall(pattern, ptx_of(source, name).replace(", 1, 1", ""), re.MULTILINE))
        for name in ("nvrtc", "clang")
    )
    assert ".maxnreg 40" in nvrtcs
    assert clangs == nvrtcs


def test_the_fallback_builds_for_each_target_of_the_toolkit():
    newest = [int(name[3:]) for name in toolkit.run("nvcc", "--list-gpu-code").split()][-2:]
    source = "__global__ void k(int* x) { *x = __CUDA_ARCH__ * 10 + 7; }"
    for number in newest:
        assert f" {number}07;" in ptx_of(source, "clang", number)


@both_compilers
def test_host_code_may_use_float128(compiler):
    source = """
        using Quad = __float128;
        struct Sum { Quad total; };
        __global__ void k(double* x) { *x = 1; }
        double third() { Sum sum{1}; return (sum.total / 3 - (Quad)(1.0 / 3)) * 1e17; }"""
    module = hotjit.load_inline(cuda_sources=source, arch="sm_90", device_compiler=compiler)
    assert module.third() == pytest.approx(1.85, abs=0.01)


def test_device_code_may_use_float128_from_sm_100():
    source = "__global__ void k(__float128* x) { *x = x[1] * x[2]; }"
    assert ".entry _Z1kPg" in ptx_of(source, "nvrtc", "100")
    with pytest.raises(hotjit.CompileError, match="__float128 only from sm_100"):
        ptx_of(source, "nvrtc")


# A misspelt name is found in the text. Any other mistake is found by compiling again.
@pytest.mark.parametrize("name", ["ouch", "neg.s32"])
@pytest.mark.parametrize("flags", ["", "-rdc=true", "-dlto"])
@both_compilers
def test_bad_inline_ptx_is_an_error_at_its_line(tmp_path, compiler, flags, name):
    (tmp_path / "bad.cuh").write_text(
        '\n__device__ void f() {\n  asm volatile("membar.gl;\\n oops;");\n}'
    )
    source = (
        '#include "bad.cuh"\n__global__ void k(int* x) {\n  f();\n  asm("NAME %0;" : "=r"(*x));\n}'
    )
    with pytest.raises(hotjit.CompileError) as raised:
        hotjit.build_inline(
            cuda_sources=source.replace("NAME", name),
            arch="sm_90",
            device_compiler=compiler,
            extra_cuda_cflags=flags,
            extra_include_paths=[tmp_path],
        )
    assert re.search(r"bad.cuh:3:3: error: .*'oops'.*\n +3 \|   asm volatile", str(raised.value))
    assert re.search(r"cuda_sources\[0\]:4:3: error: .*'(ouch|neg)'", str(raised.value))


@both_compilers
def test_an_instruction_of_a_header_that_the_target_lacks_is_an_error_at_the_call(compiler):
    source = "__global__ void k() {\n  cudaGridDependencySynchronize();\n}"
    with pytest.raises(hotjit.CompileError, match=r"^cuda_sources\[0\]:2:3: error: .*sm_90"):
        hotjit.build_inline(None, source, arch="sm_80", device_compiler=compiler)
