"""Each source must launch what nvcc's build launches: code, geometry and arguments."""

import ctypes
import random
import re
from pathlib import Path

import hotjit
import pytest
from support import probes, toolkit
from support.producers import Array

SOURCES = sorted((Path(__file__).parent / "sources").glob("*.cu"))
FLAGS = ["-O3", "-arch=sm_90", "--expt-relaxed-constexpr", "--extended-lambda"]
PROBES = probes.read_all()
MANGLED_LAMBDA = re.compile(r"Ul\w+E\d*_")
# NVRTC makes variables of the library's constants, which moves the addresses that the first two
# load. It has no alloca, and hotjit's is inline PTX.
OTHER_CODE = {"string_view_hashed_at_compile_time", "compare_orderings", "builtin_alloca_in_kernel"}


def pytest_generate_tests(metafunc):
    if "chosen" in metafunc.fixturenames:
        wants_all = metafunc.config.getoption("--all-probes")
        chosen = PROBES if wants_all else random.Random(0).sample(PROBES, 20)
        metafunc.parametrize("chosen", chosen, ids=lambda probe: probe.name)


def with_standard(flags):
    return flags if any(flag.startswith("-std") for flag in flags) else ["-std=c++17", *flags]


def observe(cuda, run):
    cuda.reset()
    run()
    for launch in cuda.launches:
        # A lambda with no captures is one byte of padding, which holds whatever was on the stack.
        if MANGLED_LAMBDA.search(launch.symbol):
            launch.arguments = [b"" if len(each) == 1 else each for each in launch.arguments]
    copies = [
        cuda.variables[call[2 if "FromSymbol" in call[0] else 1]][1]
        for call in cuda.calls
        if "Symbol" in call[0]
    ]
    return cuda.launches, copies


def compare(cuda, source, flags, folder, *, compiler, compares_code=True):
    flags = with_standard(FLAGS + flags)
    library = folder / "reference.so"
    link = ["-shared", "-Xcompiler=-fPIC", "-cudart=none", "-cudadevrt=none", "-Xlinker", cuda.path]
    toolkit.run("nvcc", *flags, "--no-compress", *link, source, "-o", library)
    reference = ctypes.CDLL(library)._Z3runPfi
    expected, expected_sizes = observe(cuda, lambda: reference(ctypes.c_void_p(0x1000), 1024))

    module = hotjit.load(source, functions="run", extra_cuda_cflags=flags, device_compiler=compiler)
    launches, symbol_sizes = observe(cuda, lambda: module.run(Array(), 1024))
    assert launches
    if not compares_code:
        for launch in launches + expected:
            launch.code = None
    assert [a.symbol for a, b in zip(launches, expected, strict=True) if a != b] == []
    assert symbol_sizes == expected_sizes


@pytest.mark.parametrize("source", SOURCES, ids=lambda path: path.stem)
def test_a_source_launches_what_nvccs_build_does(source, cuda, tmp_path):
    compare(cuda, source, [], tmp_path, compiler="nvrtc")


def test_a_probe_launches_what_nvccs_build_does(chosen, cuda, tmp_path):
    source = tmp_path / "probe.cu"
    source.write_text(chosen.text)
    is_same = not chosen.falls_back and chosen.name not in OTHER_CODE
    compare(cuda, source, chosen.flags, tmp_path, compiler="auto", compares_code=is_same)


@pytest.mark.parametrize("probe", PROBES, ids=lambda probe: probe.name)
def test_a_probe_builds_and_falls_back_only_if_it_must(probe):
    flags = with_standard(FLAGS + probe.flags)
    info = hotjit.build_inline(cuda_sources=probe.text, functions="run", extra_cuda_cflags=flags)
    assert (info.fallback_reason is not None) == probe.falls_back, info.fallback_reason


def without_offsets_of_globals(code):
    """A load from constant bank 4 has the offset of a global's address, in the cubin's table."""
    return b"".join(
        word[:5] + word[7:] if word[:2] == b"\x82\x7b" and word[7] == 1 else word
        for word in (code[start : start + 16] for start in range(0, len(code), 16))
    )


def compare_lazy_with_eager(cuda, text, flags):
    options = {"functions": "run", "extra_cuda_cflags": with_standard(FLAGS + flags)}

    def record(is_lazy):
        module = hotjit.load_inline(cuda_sources=text, lazy_kernels=is_lazy, **options)
        launches, copies = observe(cuda, lambda: module.run(Array(), 1024))
        for launch in launches:
            launch.code = without_offsets_of_globals(launch.code)
        return launches, copies

    assert record(is_lazy=True) == record(is_lazy=False)


@pytest.mark.parametrize("source", SOURCES, ids=lambda path: path.stem)
def test_a_lazy_source_launches_what_its_eager_build_does(source, cuda, unseen):
    compare_lazy_with_eager(cuda, source.read_text() + unseen, [f"-I{source.parent}"])


def test_a_lazy_probe_launches_what_its_eager_build_does(chosen, cuda, unseen):
    compare_lazy_with_eager(cuda, chosen.text + unseen, chosen.flags)
