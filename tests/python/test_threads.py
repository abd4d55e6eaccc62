import sys
from concurrent.futures import ThreadPoolExecutor

import hotjit
import numpy as np
import pytest
from support.processes import run_python

SOURCE = """
#include <atomic>
#include <chrono>
#include <thread>
static std::atomic<int> inside;
// Whether a second thread came in while this one waited.
bool meet(int patience_ms) {
  bool met = ++inside > 1;
  for (int i = 0; i < patience_ms && !met; ++i) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    met = inside > 1;
  }
  if (!met) --inside;
  return met;
}
hotjit::Tensor tag(hotjit::Tensor x) {
  auto y = hotjit::Tensor::EmptyLike(x);
  *y.data<int64_t>() = *x.data<const int64_t>() + (int64_t)TVMFFIEnvGetCurrentStream(kDLCUDA, 0);
  return y;
}
"""


@pytest.mark.parametrize(
    ("release_gil", "meets"), [(False, False), ("tag", False), (["meet"], True), (True, True)]
)
def test_only_the_named_functions_release_the_gil(release_gil, meets, unseen):
    meets = meets or not getattr(sys, "_is_gil_enabled", lambda: True)()
    module = hotjit.load_inline(SOURCE + unseen, release_gil=release_gil)
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(module.meet, [20_000 if meets else 50] * 2)) == [meets] * 2


@pytest.mark.parametrize("release_gil", [False, True])
def test_many_threads_each_get_their_own_stream_and_result(release_gil):
    module = hotjit.load_inline(SOURCE, release_gil=release_gil)

    def work(thread):
        with hotjit.use_stream(thread * 10_000, "cuda:0"):
            return [module.tag(np.array([i]))[0] for i in range(2000)]

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            results = list(pool.map(work, range(8)))
    finally:
        sys.setswitchinterval(interval)
    assert results == [[thread * 10_000 + i for i in range(2000)] for thread in range(8)]


def test_threads_build_at_the_same_time(unseen):
    def build(n):
        return hotjit.load_inline(f"int f() {{ return {n % 6}; }}" + unseen).f()

    with ThreadPoolExecutor(12) as pool:
        assert list(pool.map(build, range(12))) == [n % 6 for n in range(12)]


def test_threads_that_call_a_tuned_function_at_once_tune_it_once_and_lose_no_write(unseen):
    source = "template <int N> void count(int64_t* counts, int i) { ++counts[i]; }" + unseen
    count = hotjit.autotune(hotjit.load_inline(source).count, {"N": [1, 2]})
    counts = np.zeros(8, np.int64)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(count, [counts] * 8, range(8)))
    assert (counts.tolist(), len(count.trials)) == ([1] * 8, 2)


def test_a_modules_own_thread_may_drop_the_last_handle():
    source = """
        #include <thread>
        static hotjit::Tensor kept;
        void keep(hotjit::Tensor x) { kept = x; }
        void drop() { std::thread([] { kept = {}; }).join(); }"""
    code = """
        import hotjit, numpy, sys
        module, array = hotjit.load_inline(sys.argv[1]), numpy.ones(1)
        before = sys.getrefcount(array)
        module.keep(array)
        module.drop()
        print(sys.getrefcount(array) - before)"""
    assert run_python(code, source) == "0"


def test_daemon_threads_inside_calls_do_not_abort_the_exit():
    code = """
        import hotjit, sys, threading, time
        nap = hotjit.load_inline(sys.argv[1], release_gil=True).nap
        def loop():
            while True:
                nap()
        for _ in range(4):
            threading.Thread(target=loop, daemon=True).start()
        time.sleep(0.05)
        print("done")"""
    assert run_python(code, "#include <unistd.h>\nvoid nap() { usleep(200); }") == "done"
