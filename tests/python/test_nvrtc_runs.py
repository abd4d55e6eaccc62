"""How often NVRTC runs for a source."""

import hotjit
import pytest
from support import docs, toolkit

# Tells the runs of a test from the one that warms NVRTC up.
MARK = "-maxrregcount=77"


@pytest.fixture(scope="module")
def counting_toolkit(tmp_path_factory):
    home = tmp_path_factory.mktemp("toolkit")
    nvrtc = next(toolkit.home().rglob("libnvrtc.so.1?"))
    (home / "include").symlink_to(next(toolkit.home().rglob("cuda_runtime.h")).parent)
    (home / "lib").mkdir()
    for library in nvrtc.parent.iterdir():
        if library != nvrtc:
            (home / "lib" / library.name).symlink_to(library)
    toolkit.run(
        *("gcc", "-shared", "-fPIC", docs.ROOT / "tests/support/counting_nvrtc.c"),
        *(f'-DLOG="{home}/log"', "-o", home / "lib" / nvrtc.name),
        *("-Wl,--no-as-needed", nvrtc, f"-Wl,--disable-new-dtags,-rpath,{nvrtc.parent}"),
    )
    return home


@pytest.fixture
def runs(counting_toolkit, monkeypatch):
    monkeypatch.setenv("HOTJIT_CUDA_HOME", str(counting_toolkit))
    log = counting_toolkit / "log"
    log.write_text("")
    return lambda: log.read_text().count(MARK)


def build(source, **options):
    options = {"arch": "sm_90", "extra_cuda_cflags": MARK} | options
    return hotjit.build_inline(cuda_sources=source, **options)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('asm("no.such.instruction;");', "no.such|'no'"),
        ("__shared__ volatile int s[20000]; s[*x] = 1; *x = s[1];", "too much shared data"),
        ("\n#ifdef __CUDA_ARCH__\n*x = misspelt;\n#endif\n", "misspelt"),
    ],
)
def test_an_error_in_a_kernel_costs_one_run(runs, body, message):
    with pytest.raises(hotjit.CompileError, match=message):
        build(f"__global__ void k(int* x) {{ {body} }}")
    assert runs() == 1


@pytest.mark.parametrize("value", ["PASTE(cu, daErrorInvalidValue)", "MINOR_VERSION"])
def test_a_name_of_the_runtime_is_found_however_it_is_spelt(runs, value):
    source = f"#define PASTE(a, b) a##b\n__global__ void k(int* x) {{ *x = {value}; }}"
    assert build(source).device_compiler == "nvrtc"
