"""Device code that is linked across sources, and the per-thread default stream."""

import hotjit
import pytest
import torch

USER = """
extern __constant__ float step;
extern __managed__ int calls;
__device__ float advance(float x);
__global__ void negate(float* x);
void set_step(float value);
static __device__ float own = 100;
static __global__ void k(float* x) { *x = advance(*x) + own + step; }
int run(float* x) {
  set_step(2);
  k<<<1, 1>>>(x);
  negate<<<1, 1>>>(x);
  cudaDeviceSynchronize();
  return calls;
}"""
OWNER = """
__constant__ float step;
__managed__ int calls;
static __device__ float OWN = 10;
__device__ float advance(float x) { ++calls; return x * step + OWN++; }
__global__ void negate(float* x) { *x = -*x; }
void set_step(float value) { cudaMemcpyToSymbol(step, &value, sizeof value); }"""


def targets():
    number = "{}{}".format(*torch.cuda.get_device_capability())
    return {"cubin": f"sm_{number}", "ptx": f"compute_{number}"}


@pytest.mark.parametrize("form", ["cubin", "ptx"])
@pytest.mark.parametrize(
    ("flags", "compiler"),
    [("-rdc=true -DOWN=own", "nvrtc"), ("-rdc=true -DOWN=own", "clang"), ("-dlto", "nvrtc")],
)
def test_sources_share_functions_kernels_and_variables(tmp_path, flags, compiler, form):
    (tmp_path / "user.cu").write_text(USER)
    (tmp_path / "owner.cu").write_text(OWNER)
    module = hotjit.load(
        sorted(tmp_path.glob("*.cu")),
        functions="run",
        arch=targets()[form],
        extra_cuda_cflags=flags,
        device_compiler=compiler,
    )
    x = torch.ones(1, device="cuda")
    assert module.run(x) == 1
    assert x.item() == -(1 * 2 + 10 + 100 + 2)


@pytest.mark.parametrize("form", ["cubin", "ptx"])
@pytest.mark.parametrize(
    ("flags", "compiler"), [("-rdc=true", "nvrtc"), ("-rdc=true", "clang"), ("-dlto", "nvrtc")]
)
def test_a_kernel_launches_another(flags, compiler, form):
    source = """
        __global__ void child(float* x) { x[threadIdx.x] = threadIdx.x; }
        __global__ void parent(float* x) { child<<<1, 4>>>(x); }"""
    module = hotjit.load_inline(
        cuda_sources=source, arch=targets()[form], extra_cuda_cflags=flags, device_compiler=compiler
    )
    x = torch.zeros(4, device="cuda")
    module.parent[1, 1](x)
    assert x.tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("on_side_stream", [False, True])
@pytest.mark.parametrize("fence", ["", "std::thread([] {}).join();"], ids=["redirect", "fence"])
def test_the_per_thread_stream_stays_in_order_with_the_callers(fence, on_side_stream):
    source = f"""
        #include <thread>
        __global__ void slow_double(float* x) {{
          for (long long start = clock64(); clock64() - start < 100'000'000;) {{}}
          *x *= 2;
        }}
        void run(float* x) {{
          {fence}
          slow_double<<<1, 1>>>(x);
          slow_double<<<1, 1, 0, cudaStreamPerThread>>>(x);
        }}"""
    module = hotjit.load_inline(cuda_sources=source, extra_cuda_cflags="-default-stream per-thread")
    with torch.cuda.stream(torch.cuda.Stream() if on_side_stream else torch.cuda.default_stream()):
        x = torch.zeros(1, device="cuda")
        torch.cuda._sleep(100_000_000)
        x += 3
        module.run(x)
        assert (x + 1).item() == 13
