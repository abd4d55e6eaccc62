"""nvcc's own flags, and the macros that they define."""

import re
import subprocess

import hotjit
import pytest
from support import toolkit

KERNEL = "__global__ void k(int* x) { *x = 1; }\n"


def build(source, flags, **options):
    return hotjit.build_inline(None, source, arch="sm_90", extra_cuda_cflags=flags, **options)


def macros_of_nvcc(flags):
    """Those that it defines for the host half, and for the device half."""
    command = ["nvcc", "--dryrun", "-arch=sm_90", *flags.split(), "-c", "any.cu"]
    plan = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    passes = [
        dict(re.findall(r"-D(\w+)=?(\d*)", line)) for line in plan.split("\n") if " -E " in line
    ]
    return sorted(passes, key=len)


@pytest.mark.parametrize("compiler", ["nvrtc", "clang"])
@pytest.mark.parametrize(
    "flags",
    ["", "--expt-relaxed-constexpr --extended-lambda -rdc=true -G --default-stream per-thread"],
    ids=["plain", "flags"],
)
def test_both_halves_see_nvccs_macros(flags, compiler, monkeypatch):
    monkeypatch.setenv("HOTJIT_CUDA_HOME", str(toolkit.home()))
    host, device = macros_of_nvcc(flags)
    optional = ["RELAXED_CONSTEXPR", "EXTENDED_LAMBDA", "RDC", "DEBUG"]
    assert all((f"__CUDACC_{name}__" in host) == bool(flags) for name in optional)

    def checks(macros):
        tests = [
            f"!defined({name}) || {name} + 0 != {value}" if value else f"!defined({name})"
            for name, value in macros.items()
        ]
        tests += [f"defined(__CUDACC_{name}__)" for name in optional if not flags]
        return "".join(f"#if {test}\n#error {test}\n#endif\n" for test in tests)

    source = f"#ifdef __CUDA_ARCH__\n{checks(device)}#else\n{checks(host)}#endif\n{KERNEL}"
    assert build(source, flags, device_compiler=compiler).device_compiler == compiler


def test_unknown_flags_go_to_the_host_compiler_only_if_that_is_asked_for():
    source = KERNEL + "#ifndef __CUDA_ARCH__\nstatic_assert(char(-1) > 0);\n#endif"
    assert build(source, "-funsigned-char -forward-unknown-to-host-compiler -fPIC").kernels
    with pytest.raises(hotjit.CompileError, match=r"'-funsigned-char'.*-Xcompiler"):
        build(source, "-funsigned-char")
    with pytest.raises(hotjit.CompileError, match="'-ptx': hotjit decides"):
        build(KERNEL, "-forward-unknown-opts -ptx")


def test_the_depth_of_templates_can_be_limited():
    source = """
        template <int n> struct Sum { static const int value = n + Sum<n - 1>::value; };
        template <> struct Sum<0> { static const int value = 0; };
        int total() { return Sum<300>::value; }"""
    assert build(KERNEL + source, "--ftemplate-backtrace-limit=0").kernels
    with pytest.raises(hotjit.CompileError, match="maximum depth of 200"):
        build(KERNEL + source, "--ftemplate-depth 200")


def test_flags_that_cannot_change_the_module_leave_its_key():
    flags = """--m64 -MD -MF a.d -rdc=true -dw --default-stream=per-thread -default-stream null
        -Xnvlink --suppress-stack-size-warning -cudadevrt static --split-compile-extended 2
        --device-entity-has-hidden-visibility=false -frandom-seed=1 -Wmissing-launch-bounds"""
    assert build(KERNEL, flags).key == build(KERNEL, "").key


def test_an_options_file_stands_for_its_flags(tmp_path):
    options = tmp_path / "options"
    for flags in ("-DA=1 -lineinfo", "-DA=2"):
        options.write_text(flags)
        assert build(KERNEL, f"--options-file {options}").key == build(KERNEL, flags).key
    options.write_text(f"-optf={options}")
    with pytest.raises(hotjit.CompileError, match="options files name each other"):
        build(KERNEL, f"-optf {options}")


@pytest.mark.parametrize(
    "flag", ["-rdc=maybe", "-default-stream=mine", "-Xnvlink --kernels-used=k", "-optf missing"]
)
def test_a_bad_value_is_refused_by_name(flag):
    with pytest.raises(hotjit.CompileError, match=f"cannot use the flag '{flag}'"):
        build(KERNEL, flag)
