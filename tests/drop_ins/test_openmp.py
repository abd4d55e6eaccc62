"""With -fopenmp, a torch extension runs on torch's own threads."""

import ctypes
from pathlib import Path

import hotjit
import pytest
import torch
from hotjit.torch import load, load_inline
from support import toolkit

CONSTRUCTS = Path(__file__).with_name("openmp.cpp")
PARALLEL = """#include <ATen/Parallel.h>
#include <atomic>
extern "C" int slots_used() {
  std::atomic<int> seen{0};
  at::parallel_for(0, 1000, 1, [&](int64_t, int64_t) {
    if (at::in_parallel_region()) seen |= 1 << at::get_thread_num();
  });
  return seen;
}
extern "C" int count() {
  const auto part = [](int64_t begin, int64_t end, int sum) { return sum + int(end - begin); };
  return at::parallel_reduce(0, 8000, 1, 0, part, std::plus<int>());
}"""
DOACROSS = """extern "C" int prefix() {
  int sums[9] = {1};
#pragma omp parallel for ordered(1)
  for (int i = 1; i < 9; ++i) {
#pragma omp ordered depend(sink : i - 1)
    sums[i] = 2 * sums[i - 1];
#pragma omp ordered depend(source)
  }
  return sums[8];
}"""


@pytest.fixture(autouse=True)
def _keep_the_thread_count():
    before = torch.get_num_threads()
    yield
    torch.set_num_threads(before)


def build(source, **options):
    options |= {"is_python_module": False, "no_implicit_headers": True}
    return ctypes.CDLL(load_inline("threads", source, extra_cflags=["-fopenmp"], **options))


def test_thread_count_ids_and_regions_are_torchs():
    library = build(PARALLEL, extra_ldflags=["-lgomp"])
    for threads in (2, 5, 3):
        torch.set_num_threads(threads)
        assert (library.slots_used(), library.count()) == (2**threads - 1, 8000)


@pytest.mark.parametrize("optimisation", ["-O0", "-O2"])
def test_openmps_constructs_run_on_torchs_runtime(optimisation):
    flags = ["-fopenmp", optimisation]
    path = load("constructs", str(CONSTRUCTS), extra_cflags=flags, is_python_module=False)
    assert "libomp" not in toolkit.run("readelf", "-d", path)
    library = ctypes.CDLL(path)
    for threads in (1, 2, 3, 8):
        torch.set_num_threads(threads)
        assert (library.Loops(), library.Regions(), library.Tasks()) == (0, 0, 0)


def test_the_same_checks_hold_on_the_runtime_of_a_native_module():
    # That runtime can spin for ever on untied tasks.
    module = hotjit.load_inline(
        CONSTRUCTS.read_text().replace(" untied", ""), extra_cflags="-fopenmp"
    )
    assert (module.Loops(), module.Regions(), module.Tasks()) == (0, 0, 0)


def test_a_standalone_program_links_torchs_runtime(tmp_path):
    main = '#include <cstdio>\nint main() { std::printf("%ld", Loops() + Regions() + Tasks()); }'
    (tmp_path / "main.cpp").write_text(CONSTRUCTS.read_text() + main)
    options = {"is_python_module": False, "is_standalone": True, "build_directory": str(tmp_path)}
    program = load("program", str(tmp_path / "main.cpp"), extra_cflags=["-fopenmp"], **options)
    assert toolkit.run(program) == "0"


def test_a_construct_that_cannot_run_there_warns_or_with_torchs_loops_fails(unseen, capfd):
    assert build(DOACROSS + unseen).prefix() == 256
    assert "ignores torch.set_num_threads" in capfd.readouterr().err
    with pytest.raises(hotjit.CompileError, match=r"needs __kmpc_doacross.* as at::parallel_for"):
        build(PARALLEL + DOACROSS)
