import ctypes
import inspect
import os
import warnings
from pathlib import Path

import hotjit.torch
import pytest
import torch
from hotjit.torch import load, load_inline
from support import cubin, toolkit
from support.processes import run_python
from torch.utils import cpp_extension

SIN_ADD = "torch::Tensor sin_add(torch::Tensor x, torch::Tensor y) { return x.sin() + y; }"
KERNELS = Path(__file__).with_name("torch_kernels.cu")


def preludes():
    return set(Path(os.environ["HOTJIT_CACHE_DIR"]).rglob("*.pch"))


@pytest.mark.parametrize("name", ["load", "load_inline"])
def test_the_parameters_are_torchs(name):
    ours, theirs = (
        [
            (p.name, p.default, p.kind)
            for p in inspect.signature(getattr(home, name)).parameters.values()
        ]
        for home in (hotjit.torch, cpp_extension)
    )
    assert ours == theirs


def test_the_default_flags_are_torchs(tmp_path, monkeypatch):
    monkeypatch.setattr(cpp_extension, "CUDA_HOME", str(toolkit.home()))
    written = {}
    monkeypatch.setattr(cpp_extension, "_write_ninja_file", lambda **rest: written.update(rest))
    cpp_extension._write_ninja_file_to_build_library(
        tmp_path, "m", ["a.cu"], [], [], [], [], [], True, False, False
    )
    arguments = dict.fromkeys(
        ["extra_cflags", "extra_cuda_cflags", "extra_ldflags", "extra_include_paths"]
    )
    ours = hotjit._torch_flags.translate(arguments | {"name": "m"}, with_gpu=True)
    macros = [f"-D{macro}" for macro in hotjit._torch_flags.macros(is_standalone=False)]
    for our_name, their_name in (("extra_cflags", "cflags"), ("extra_cuda_cflags", "cuda_cflags")):
        mine, reference = (
            {flag for flag in flags if flag.startswith(("-D", "-std"))}
            for flags in (ours[our_name] + macros, written[their_name])
        )
        assert mine == reference


def test_a_first_build_says_why_it_is_slow_and_autograd_flows_through_it(capfd):
    before = preludes()
    module = load_inline("sines", SIN_ADD, functions={"sin_add": "Adds a sine."})
    assert ("precompiling torch's headers" in capfd.readouterr().err) == (preludes() != before)
    x = torch.zeros(3, requires_grad=True)
    module.sin_add(x, x).sum().backward()
    assert x.grad.tolist() == [2, 2, 2]
    assert (module.__name__, module.sin_add.__doc__.split("\n")[2]) == ("sines", "Adds a sine.")


def test_errors_and_warnings_have_torchs_types():
    source = """int f(int kind) {
      TORCH_CHECK_INDEX(kind != 0, "index");
      TORCH_CHECK(kind != 1, "plain");
      TORCH_WARN("careful");
      return kind;
    }"""
    module = load_inline("errors", source, functions="f")
    for argument, error in ((0, IndexError), (1, RuntimeError), ("text", TypeError)):
        with pytest.raises(error):
            module.f(argument)
    with pytest.warns(UserWarning, match="careful"):
        module.f(2)
    bare = load_inline("errors", source, functions=["f"], with_pytorch_error_handling=False)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert bare.f(2) == 2


def test_a_failed_build_and_an_undefined_symbol_raise_as_under_torch():
    with pytest.raises(
        RuntimeError, match=r"Error building extension 'bad': cpp_sources\[0\]:1:18"
    ):
        load_inline("bad", "int f() { return oops; }", functions="f")
    with pytest.raises(ImportError, match="undefined symbol: _Z1fv"):
        load_inline("bad", "int f();", functions="f")
    with pytest.raises(ValueError, match="Expected 'functions'"):
        load_inline("bad", "int f();", functions=1)


def test_one_name_can_be_reloaded_and_one_prelude_serves_ordinary_flags():
    def build(value):
        flags = [f"-DBLOCK={value}", "-O3"]
        return load_inline("again", "int f() { return BLOCK; }", functions="f", extra_cflags=flags)

    load_inline("sines", SIN_ADD, functions={"sin_add": "Adds a sine."})
    before = preludes()
    modules = [build(1), build(2), build(1)]
    assert [(module.__name__, module.f()) for module in modules] == [
        ("again", 1),
        ("again_v1", 2),
        ("again", 1),
    ]
    assert preludes() == before


def test_files_may_define_the_module_themselves(tmp_path):
    (tmp_path / "main.cpp").write_text("""#include <torch/extension.h>
        extern "C" int seven();
        struct Counter { int count = seven(); };
        PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
          py::class_<Counter>(m, "Counter").def(py::init<>())
              .def_readwrite("count", &Counter::count);
        }""")
    # torch's headers would make this name ambiguous.
    (tmp_path / "seven.cpp").write_text('int at = 7; extern "C" int seven() { return at; }')
    module = load(
        "counters", [str(path) for path in tmp_path.iterdir()], build_directory=str(tmp_path)
    )
    assert module.Counter().count == 7
    assert ctypes.CDLL(module.__file__).seven() == 7
    assert (tmp_path / "counters.so").exists()


def test_a_library_registers_its_operators():
    source = SIN_ADD + 'TORCH_LIBRARY(hotjit_test, m) { m.def("sin_add", sin_add); }'
    assert Path(load_inline("operators", source, is_python_module=False)).exists()
    assert torch.ops.hotjit_test.sin_add(torch.zeros(1), torch.ones(1)).item() == 1


def test_implicit_headers_can_be_left_out():
    source = 'int at = 3; extern "C" int f() { return at; }'
    path = load_inline("bare", source, is_python_module=False, no_implicit_headers=True)
    assert ctypes.CDLL(path).f() == 3


def test_a_standalone_program_runs(tmp_path):
    (tmp_path / "main.cpp").write_text("""#include <c10/core/Device.h>
        #include <iostream>
        int main() { std::cout << c10::Device("cuda:3"); }""")
    options = {"is_python_module": False, "is_standalone": True, "build_directory": str(tmp_path)}
    assert toolkit.run(load("program", str(tmp_path / "main.cpp"), **options)) == "cuda:3"


def test_dispatch_narrow_types_and_accessors_go_through_nvrtc(monkeypatch):
    monkeypatch.setenv("TORCH_CUDA_ARCH_LIST", "Ampere")
    module = load_inline(
        "kernels", "torch::Tensor run(torch::Tensor x);", KERNELS.read_text(), functions="run"
    )
    info = module.__hotjit_info__
    assert (info.device_compiler, info.stream_mode) == ("nvrtc", "redirect")
    assert "arithmetic<c10::BFloat16>" in [kernel.name for kernel in info.kernels]
    assert cubin.machine_code(info.device_code("sm_86"), info.kernels[0].symbol)
    assert b".entry" in info.device_code("compute_86")


def test_torchs_helpers_for_device_code_go_through_nvrtc():
    source = KERNELS.with_name("torch_helpers.cu").read_text()
    info = load_inline("helpers", "void f() {}", source, functions="f").__hotjit_info__
    assert info.fallback_reason is None
    assert "accumulate<c10::Half>" in [kernel.name for kernel in info.kernels]


def test_block_level_cub_goes_through_nvrtc_beside_torchs_thrust():
    source = """#include <cub/cub.cuh>
        __global__ void total(float* x) {
          using Reduce = cub::BlockReduce<float, 64>;
          __shared__ Reduce::TempStorage storage;
          *x = Reduce(storage).Sum(x[threadIdx.x]);
        }"""
    module = load_inline("cub", "void f() {}", source, functions="f")
    assert module.__hotjit_info__.device_compiler == "nvrtc"


def test_cublas_links_against_what_torch_has_loaded():
    source = """#include <ATen/cuda/CUDAContext.h>
        void scale() { cublasSscal(at::cuda::getCurrentCUDABlasHandle(), 0, 0, 0, 1); }
        PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("scale", scale); }"""
    module = load_inline("blas", "", source, extra_ldflags=["-lcublas"])
    assert module.__hotjit_info__.stream_mode == "fence"
    maps = Path("/proc/self/maps").read_text().split()
    assert len({word for word in maps if "libcublas.so" in word}) == 1


def test_on_rocm_the_sources_pass_through_torchs_hipify(monkeypatch):
    monkeypatch.setattr(torch.version, "hip", "6.0")
    monkeypatch.setenv("PYTORCH_ROCM_ARCH", "gfx90a")
    # This torch has no HIP libraries, and a source without its headers needs none.
    dialect = hotjit.torch.Dialect("torch", "stand-in", [], [], [], output="object")
    monkeypatch.setattr(hotjit.torch, "_dialect", lambda *_, **__: dialect)
    source = """#include <cuda_runtime.h>
        __global__ void k() {}
        int run(cudaStream_t stream) { k<<<1, 1, 0, stream>>>(); return cudaGetLastError(); }"""
    request = {"name": "amd", "cpp_sources": "", "cuda_sources": source}
    (info,) = hotjit.torch.build_many([request | {"no_implicit_headers": True}])
    assert (info.device_compiler, info.kernels[0].name) == ("hiprtc", "k")


def test_run_redirects_both_packages_in_an_unedited_program(tmp_path):
    (tmp_path / "script.py").write_text(f"""
import sys
assert __name__ == "__main__" and not {{"torch", "tvm_ffi"}} & set(sys.modules)
from torch.utils.cpp_extension import load_inline
import torch, tvm_ffi.cpp
module = load_inline("sines", {SIN_ADD!r}, functions={{"sin_add": "Adds a sine."}})
total = module.sin_add(torch.zeros(1), torch.ones(1))
print(total.item(), tvm_ffi.cpp.load.__module__, *sys.argv[1:])
""")
    code = "from hotjit.__main__ import main; main()"
    assert (
        run_python(code, "run", tmp_path / "script.py", "--flag", PATH="")
        == "1.0 hotjit.tvm_ffi --flag"
    )


def test_the_example_in_the_manual_runs():
    page = (Path(__file__).parents[2] / "docs" / "drop-ins.md").read_text()
    block = page.split("```python")[1].split("```")[0]
    assert "assert " in block
    exec(block, {})


def test_a_docstring_stays_text_and_one_that_torch_accepts_keeps_its_meaning():
    own_meaning = ['says "hi"\non two lines', '"); exit(1); ("', "C:\\users\\", "é \\xi??/"]
    torchs = {r"a\nb \"c\"": 'a\nb "c"', 'one" "literal': "oneliteral", r"\omega\x141": "omegaA"}
    meanings = {doc: doc for doc in own_meaning} | torchs
    functions = {f"f{i}": doc for i, doc in enumerate(meanings)}
    source = "".join(f"void {name}() {{}}" for name in functions)
    module = load_inline("documented", source, functions=functions)
    docs = [getattr(module, name).__doc__.split("\n\n", 1)[1][:-1] for name in functions]
    assert docs == list(meanings.values())
    with pytest.raises(ValueError, match="in functions is not a name"):
        load_inline("documented", source, functions='f0", f0); //')


def test_registering_a_library_twice_fails_cleanly_every_time():
    source = 'TORCH_LIBRARY(hotjit_twice, m) { m.def("f() -> ()"); }'
    load_inline("twice", source, is_python_module=False)
    for _ in range(2):
        with pytest.raises(OSError, match=r"static constructor .* Only a single TORCH_LIBRARY"):
            load_inline("twice", source + "// edited", is_python_module=False)


def test_a_launch_that_the_driver_cannot_run_raises(driver):
    code = """
        from hotjit.torch import load_inline
        source = "__global__ void k() {} void run() { k<<<1, 1>>>(); }"
        try:
            load_inline("launches", "void run();", source, functions="run").run()
        except RuntimeError as error:
            print(error)"""
    assert "a launch of k failed: CUDA driver version is" in run_python(code, **driver)


NEGATE = """
at::Tensor flip(at::Tensor x) { return -x; }
TORCH_LIBRARY(NAME, m) { m.def("negate", flip); }"""


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("aten", "#include <ATen/ATen.h>\n#include <torch/library.h>"),
        ("c10", "#include <c10/util/Half.h>\n#include <ATen/Tensor.h>\n#include <torch/types.h>"),
        ("condition", "#define TILE 4\n#ifdef __linux__\n#include <torch/extension.h>\n#endif"),
        ("own_header", '#include "own.h"\n#include <torch/torch.h>'),
        ("directive", "#include <vector>\nusing namespace std;\n#include <torch/all.h>"),
    ],
)
def test_every_spelling_of_torchs_includes_shares_one_prelude(tmp_path, name, start):
    (tmp_path / "own.h").write_text("#ifndef OWN\n#define OWN\nint forward(int);\n#endif // OWN\n")
    (tmp_path / "a.cpp").write_text(start + NEGATE.replace("NAME", f"spelt_{name}"))
    load_inline("sines", SIN_ADD, functions={"sin_add": "Adds a sine."})
    before = preludes()
    load(f"spelt_{name}", str(tmp_path / "a.cpp"), is_python_module=False)
    assert getattr(torch.ops, f"spelt_{name}").negate(torch.ones(1)).item() == -1
    assert all(path.stat().st_size < 1 << 20 for path in preludes() - before)


@pytest.mark.parametrize(
    "statement",
    [
        "return torch::nn::functional::relu(x);",
        # No word in this one gives away that it needs more than tensors.
        "torch::OrderedDict<int, int> unused; return x.relu();",
    ],
)
def test_a_source_may_use_all_of_the_main_header(statement):
    module = load_inline("whole", f"auto f(torch::Tensor x) {{ {statement} }}", functions="f")
    assert module.f(torch.tensor([-1.0, 2.0])).tolist() == [0, 2]


def test_the_main_header_may_depend_on_another_librarys_macro(tmp_path):
    (tmp_path / "a.cpp").write_text("""#include <ATen/ATen.h>
        #include <sysexits.h>
        #if EX_USAGE > 0
        #include <torch/extension.h>
        #endif
        PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.attr("usage") = EX_USAGE; }""")
    assert load("late", str(tmp_path / "a.cpp")).usage == os.EX_USAGE


def test_a_source_is_not_handed_headers_that_clash_with_it(tmp_path):
    (tmp_path / "a.cpp").write_text("""#include <c10/macros/Export.h>
        int at = 3;
        extern "C" int f() { return at; }""")
    path = load("clash", str(tmp_path / "a.cpp"), is_python_module=False)
    assert ctypes.CDLL(path).f() == 3


def test_a_module_may_keep_to_pythons_limited_api(tmp_path):
    (tmp_path / "a.cpp").write_text(
        """#include <Python.h>
        #include <ATen/Operators.h>
        #include <torch/all.h>
        #include <torch/library.h>
        extern "C" PyObject* PyInit_limited() {
          static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "limited"};
          return PyModule_Create(&definition);
        }"""
        + NEGATE.replace("NAME", "limited")
    )
    load("limited", str(tmp_path / "a.cpp"), extra_cflags=["-DPy_LIMITED_API=0x03090000"])
    assert torch.ops.limited.negate(torch.ones(1)).item() == -1
