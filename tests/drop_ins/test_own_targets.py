"""Each drop-in adds this machine's targets when its original would."""

import pytest
from support.processes import run_python

PROGRAM = """
    import hotjit, sys
    source = "__global__ void k() {}"
    request = {"name": "m", "cuda_sources": source, "extra_cuda_cflags": sys.argv[2:]}
    if sys.argv[1] == "torch":
        request |= {"cpp_sources": "", "no_implicit_headers": True}
    (info,) = getattr(hotjit, sys.argv[1]).build_many([request])
    try:
        info.device_code("sm_10")
    except ValueError as error:
        print(*sorted(str(error).partition("it has ")[2].split(", ")))"""
GENCODE = "-gencode=arch=compute_89,code=sm_89"


@pytest.mark.parametrize(
    ("package", "listed", "flags", "expected"),
    [
        ("torch", None, [], "compute_86 sm_80 sm_86"),
        ("torch", "native", [], "compute_86 sm_80 sm_86"),
        ("torch", "9.0", [], "sm_90"),
        ("torch", "9.0", ["-arch=sm_89"], "compute_89 sm_89"),
        ("tvm_ffi", "9.0", [GENCODE], "sm_89 sm_90"),
        ("tvm_ffi", None, [GENCODE], "sm_80 sm_86 sm_89"),
    ],
)
def test_on_a_machine_with_an_sm_80_and_an_sm_86(driver, package, listed, flags, expected):
    variables = {"TORCH_CUDA_ARCH_LIST": listed, "TVM_FFI_CUDA_ARCH_LIST": listed, **driver}
    assert run_python(PROGRAM, package, *flags, **variables) == expected


def test_torch_does_not_see_the_targets_of_nvccs_own_variable():
    assert run_python(PROGRAM, "torch", NVCC_APPEND_FLAGS=GENCODE) == "sm_89 sm_90"
