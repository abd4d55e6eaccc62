"""What a source uses to index, allocate, dispatch on and check tensors."""

import re

import hotjit
import numpy as np
import pytest
import torch
from support import cubin, processes, toolkit

SOURCE = """
#include <sstream>
using hotjit::Accessor;
using hotjit::Tensor;
void transpose(Accessor<const float, 2> x, Accessor<float, 2> y) {
  for (int i = 0; i < x.size(0); ++i)
    for (int j = 0; j < x.size(-1); ++j) y[j][i] = x(i, j);
}
float at(Accessor<float, 2> x, int i, int j) { return Accessor<const float, 2>(x)(i, j); }
template <class T, int kBy> void scale(Accessor<const T, 1> x, Accessor<T, 1> y) {
  for (long i = 0; i < x.numel(); ++i) y(i) += x(i) * static_cast<T>(kBy);
}
Tensor doubled(Tensor x) {
  Tensor y = Tensor::ZerosLike(x);
  HOTJIT_DISPATCH(x.dtype(), (float, _Float16, __bf16, int64_t), T,
                  scale<T, 2>(x.accessor<const T, 1>(), y.accessor<T, 1>()));
  return y;
}
int width(Tensor x) { HOTJIT_DISPATCH(x.dtype(), (int8_t, double), T, return sizeof(T)); }
Tensor zeros(int n) { return Tensor::Zeros({n, 2}, hotjit::DTypeOf<int>(), {kDLCPU, 0}); }
void same(Tensor x, Tensor y) { HOTJIT_CHECK_EQ(x.shape(), y.shape()); }
void is_2_by_3(Tensor x) { HOTJIT_CHECK_EQ(x.shape(), hotjit::Shape({2, 3})); }
std::string print(Tensor x) {
  std::ostringstream text;
  text << x.shape() << (x.shape() != std::vector<int64_t>{2, 3});
  return text.str();
}
float second(Tensor a, std::vector<Tensor> rest) { return *rest.at(0).data<const float>(); }
std::vector<float> rounded(std::vector<double> all) {
  std::vector<float> results;
  for (double x : all) results.push_back(static_cast<__bf16>(x));
  return results;
}
"""
KERNELS = """
struct View { float* data; long sizes[2], strides[2]; };
extern "C" __global__ void by_hand(View x, int i, int j) {
  x.data[i * x.strides[0] + j * x.strides[1]] += 1;
}
extern "C" __global__ void by_accessor(hotjit::Accessor<float, 2> x, int i, int j) { x(i, j) += 1; }
"""


@pytest.fixture(scope="module")
def module():
    return hotjit.load_inline(SOURCE)


def test_an_accessor_takes_any_strides(module):
    x = np.arange(24, dtype=np.float32).reshape(4, 6)[::-1, ::2]
    y = torch.zeros(4, 3).T
    module.transpose(x, y)
    assert y.tolist() == x.T.tolist()
    assert y._version == 1


def test_an_accessor_checks_its_tensor(module):
    x = np.ones((2, 2), np.float32)
    with pytest.raises(ValueError, match=r"argument 'x'.*of rank 2, got one with shape \(2\)"):
        module.at(x[0], 0, 0)
    with pytest.raises(TypeError, match="expected a tensor of float32, got one of float64"):
        module.at(x.astype(np.float64), 0, 0)
    with pytest.raises(ValueError, match="writable"):
        module.at(np.broadcast_to(x, (2, 2)), 0, 0)
    with pytest.raises(ValueError, match=r"doubled\(\): argument 'x'.*rank 1"):
        module.doubled(x)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16, torch.int64])
def test_dispatch_runs_the_branch_of_the_dtype(module, dtype):
    x = (torch.arange(40) * 1.37).to(dtype)[::2]
    assert torch.equal(module.doubled(x), x * 2)


def test_dispatch_can_return_and_names_the_dtypes_that_it_has(module):
    assert [module.width(np.ones(1, dtype)) for dtype in (np.int8, np.float64)] == [1, 8]
    message = "width(): expected x.dtype() to be one of int8, float64, got int32"
    with pytest.raises(TypeError, match=re.escape(message)):
        module.width(np.ones(1, np.int32))


def test_a_double_is_rounded_to_bfloat16_once(module):
    tie = 1 + 2**-8
    values = [tie, tie + 2**-40, tie - 2**-40, -tie - 2**-40, 1e-60, 1e60]
    assert module.rounded(values) == [1, 1 + 2**-7, 1, -1 - 2**-7, 0, float("inf")]


def test_zeros_are_zero(module):
    assert np.from_dlpack(module.zeros(3)).tolist() == [[0, 0]] * 3
    assert module.zeros(0).shape == (0, 2)


def test_shapes_compare_and_print(module):
    x = np.ones((2, 3))
    module.same(x, x.copy())
    module.is_2_by_3(x)
    assert (module.print(x), module.print(x[0])) == ("(2, 3)0", "(3)1")
    with pytest.raises(RuntimeError, match=re.escape("((2, 3) vs. (3, 2))")):
        module.same(x, x.T)
    with pytest.raises(RuntimeError, match=re.escape("((3) vs. (2, 3))")):
        module.is_2_by_3(x[0])


def test_the_error_of_data_names_the_function_and_the_argument(module):
    with pytest.raises(
        TypeError, match=r"second\(\): argument 'rest'.*float32, got one of float64"
    ):
        module.second(np.ones(1), [np.ones(1)])


def test_check_bounds_reports_the_index_and_the_size():
    source = "template <class T> T at(hotjit::Accessor<T, 2> x, int i, int j) { return x[i][j]; }"
    source += "long size(hotjit::Accessor<double, 2> x, int axis) { return x.size(axis); }"
    module = hotjit.load_inline(source, check_bounds=True)
    x = np.ones((2, 3))
    assert module.at(x, 1, 2) == 1
    with pytest.raises(IndexError, match="index 2 is out of bounds for axis 0 with size 2"):
        module.at(x, 2, 0)
    with pytest.raises(IndexError, match="of rank 2 has no axis 2"):
        module.size(x, 2)
    with pytest.raises(IndexError, match=r"index -1 is out of bounds .* with size 3"):
        module.at(x, 0, -1)


@pytest.mark.parametrize(
    ("arch", "compiler"), [("sm_90", "nvrtc"), ("sm_90", "clang"), ("gfx90a", "hiprtc")]
)
def test_in_a_kernel_it_costs_what_strides_do_unless_bounds_are_checked(arch, compiler):
    options = {"cuda_sources": KERNELS, "arch": arch, "device_compiler": compiler}
    plain = hotjit.build_inline(**options).device_code(arch)
    checked = hotjit.build_inline(**options, check_bounds=True, extra_cuda_cflags="-DNDEBUG")
    assert b"is out of bounds for axis" in checked.device_code(arch)
    assert b"is out of bounds for axis" not in plain
    if arch == "sm_90":
        assert cubin.machine_code(plain, "by_accessor") == cubin.machine_code(plain, "by_hand")
        assert "__assertfail" in checked.kernels[1].ptx


def test_on_the_host_it_costs_what_strides_do():
    path = hotjit.build_inline(KERNELS.replace("__global__", "")).path

    def instructions(name):
        listing = toolkit.run("objdump", "--no-show-raw-insn", f"--disassemble={name}", path)
        return sorted(re.findall(r"^ +\w+:\t(\w+)", listing, re.MULTILINE))

    assert instructions("by_accessor") == instructions("by_hand") != []


@pytest.mark.parametrize("trap", ["-fsanitize-trap=all", "-fsanitize-undefined-trap-on-error"])
def test_ubsan_traps(trap):
    code = """
        import hotjit, sys
        flags = ["-fsanitize=undefined", sys.argv[1]]
        module = hotjit.load_inline("int add(int a, int b) { return a + b; }", extra_cflags=flags)
        print(module.add(1, 2), flush=True)
        module.add(2**31 - 1, 1)"""
    assert processes.run(processes.python(code, trap), status=-4)[0] == "3"


def test_ubsan_leaves_kernels_alone_and_a_sanitizer_that_needs_a_runtime_is_refused():
    flags = "-Xcompiler -fsanitize=undefined -Xcompiler -fsanitize-trap=all"
    for compiler in ("nvrtc", "clang"):
        options = {"arch": "sm_90", "device_compiler": compiler, "extra_cuda_cflags": flags}
        assert "trap" not in hotjit.build_inline(cuda_sources=KERNELS, **options).kernels[0].ptx
    for flags in ("-fsanitize=undefined", "-fsanitize=address,undefined -fsanitize-trap=all"):
        with pytest.raises(hotjit.CompileError, match=r"runtime library.*-fsanitize-trap=all"):
            hotjit.build_inline("int f();", extra_cflags=flags)
