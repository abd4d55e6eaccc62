"""hotjit.autotune on the CPU, with real builds and a real clock."""

import copy
import json

import hotjit
import numpy as np
import pytest
import torch
from support import processes

# A variant's speed is how long it sleeps, so no test depends on the machine's.
SOURCE = """
#include <unistd.h>
#ifndef EXTRA
#define EXTRA 0
#endif
template <class T, int NAP, int FAULT = 0>
long add(hotjit::Accessor<T, 1> x, int n, int by = 1) {
  static_assert(FAULT != 1, "does not build");
  for (int i = 0; i < n; ++i) x(i) += by + (FAULT == 2);
  HOTJIT_CHECK(FAULT != 3) << "does not run";
  if (NAP + EXTRA) usleep(5000 * (NAP + EXTRA));
  return n + (FAULT == 4);
}
hotjit::Tensor shifted(hotjit::Tensor x, void* scratch = nullptr) {
  auto y = hotjit::Tensor::EmptyLike(x);
  *y.data<float>() = *x.data<const float>() + EXTRA * 1e-6f + (EXTRA > 5 ? 1 : 0);
  return y;
}
"""


@pytest.fixture
def module(unseen):
    return hotjit.load_inline(SOURCE + unseen)


def test_the_caller_sees_one_call_of_the_fastest_variant_that_is_right(module, capfd):
    configs = [{"NAP": 0, "FAULT": fault} for fault in (2, 1, 3, 4)] + [{"NAP": 2}, {"NAP": 1}]
    fast = hotjit.autotune(module.add, configs, key=["n"])
    x = np.zeros(6, np.float32)
    assert (fast.best, fast(x[::-2], 2, by=5)) == (None, 2)
    assert (x.tolist(), fast.best) == ([0, 0, 0, 5, 0, 5], {"NAP": 1})
    assert [trial.config for trial in fast.trials] == configs
    reasons = ["'x', element 0 is 6, and not 5", "not build", "not run", "result is 3, and not 2"]
    for trial, reason in zip(fast.trials, reasons, strict=False):
        assert (trial.seconds, reason in trial.error) == (None, True)
    assert [trial["error"] for trial in fast.trials[4:]] == [None, None]
    assert fast.trials[5].seconds >= 0.005
    assert capfd.readouterr().err.count("autotune dropped add() with NAP=0") == 4
    rows = repr(fast.trials).splitlines()
    assert rows[0].split() == ["call", "NAP", "FAULT", "time", "result"]
    assert rows[1].startswith("float32, n=2  1")
    assert rows[1].split()[-2:] == ["ms", "best"]
    assert fast.trials._repr_html_().count("<tr>") == len(rows) == 7
    assert "&#x27;x&#x27;" in fast.trials._repr_html_()


def test_each_key_and_dtype_is_tuned_once(module):
    fast = hotjit.autotune(module.add, {"NAP": [1, 0]}, key="n")
    x = torch.zeros(2)
    for arguments in [(x, 1), (x, np.int32(1), 3), (x, 2), (x.double(), 2)] * 2:
        fast(*arguments)
    assert (len(fast.trials), x.tolist()) == (6, [10, 2])
    twin = copy.deepcopy(fast)
    twin(x, 1)
    assert (twin.best, twin.trials) == ({"NAP": 0}, [])


def test_another_process_times_nothing_and_builds_one_variant(unseen, tmp_path):
    code = """
        import hotjit, json, sys, numpy as np
        module = hotjit.load_inline(sys.argv[1], extra_include_paths=sys.argv[2])
        fast = hotjit.autotune(module.add, {"NAP": [1, 0], "EXTRA": [1, 0]})
        fast(np.zeros(1), 1)
        loaded = {line.split()[-1] for line in open("/proc/self/maps") if "/entries/" in line}
        print(json.dumps([fast.best, len(fast.trials), len(loaded)]))"""

    def run(header):
        (tmp_path / "k.h").write_text(header)
        return json.loads(processes.run_python(code, f'#include "k.h"\n{SOURCE}{unseen}', tmp_path))

    best = {"NAP": 0, "EXTRA": 0}
    assert [run(""), run(""), run("int edited;")] == [[best, 4, 5], [best, 0, 2], [best, 4, 5]]


def test_a_terminal_shows_the_builds_progress(unseen):
    code = """
        import hotjit, sys
        source = "template <int N> int f() { return 0; }" + sys.argv[1]
        hotjit.autotune(hotjit.load_inline(source).f, {"N": range(24)})()"""
    assert "/24" in processes.run_on_terminal(processes.python(code, unseen))


def test_rounding_is_no_disagreement_and_a_tie_is_an_error(module):
    x = np.ones(1, np.float32)
    fast = hotjit.autotune(module.shifted, {"EXTRA": [6, 0, 1]}, key="x")
    assert fast(x) == pytest.approx(1, abs=1e-5)
    assert [trial.error is None for trial in fast.trials] == [False, True, True]
    with pytest.raises(
        RuntimeError, match=r"no result has a majority\. With EXTRA=1, in the result"
    ):
        hotjit.autotune(module.shifted, {"EXTRA": [0, 1]}, rtol=0, atol=0)(x)


def test_when_all_fail_the_error_is_raised_and_the_tensors_are_as_they_were(module):
    x = np.zeros(1, np.float32)
    with pytest.raises(RuntimeError, match="does not run"):
        hotjit.autotune(module.add, {"NAP": [0], "FAULT": [3]})(x, 1)
    assert x[0] == 0
    with pytest.raises(TypeError, match="argument 'n'"):
        hotjit.autotune(module.add, {"NAP": [0]})(x, "one")
    with pytest.raises(TypeError, match="argument 'scratch' is or holds a bare address"):
        hotjit.autotune(module.shifted, [{}])(x, x.ctypes.data)


def test_a_tensor_behind_raw_bytes_must_be_named_and_a_mask_hides_no_error(unseen):
    source = """
        struct Out { float* y; };
        template <int N> void f(Out out) { out.y[0] = -3e38f; out.y[1] += N == 0 ? 2 : 1; }"""
    f, y = hotjit.load_inline(source + unseen).f, np.zeros(2, np.float32)
    raw = y.ctypes.data.to_bytes(8, "little")
    with pytest.raises(TypeError, match=r"'out' is or holds bytes that may point to an output"):
        hotjit.autotune(f, {"N": [0, 1, 2]})(raw)
    fast = hotjit.autotune(f, {"N": [0, 1, 2]}, writes=[y])
    fast(raw)
    assert (y[1], [trial.error is None for trial in fast.trials]) == (1, [False, True, True])


def test_variants_that_would_share_a_variable_are_refused_and_not_dropped():
    f = hotjit.load_inline("int calls; template <int N> void f() { ++calls; }").f
    with pytest.raises(hotjit.CompileError, match="second copy of the variable 'calls'"):
        hotjit.autotune(f, {"N": [0, 1]})()


def test_a_macro_that_would_not_vary_or_would_split_state_is_refused():
    module = hotjit.load_inline("""
        #define FIXED 1
        int scale = 1;
        void set(int n) { scale = n; }
        int scaled() { return scale; }  // FREE
        int own() { static int calls; ++calls; return FIXED; }""")
    for function, name, message in [
        (module.own, "FIXED", "cannot vary 'FIXED', since the source defines it"),
        (module.own, "TYPO", "'TYPO' is no template parameter, and the sources do not mention"),
        (module.scaled, "FREE", "a second copy of the variable 'scale'"),
    ]:
        with pytest.raises(hotjit.CompileError, match=message):
            hotjit.autotune(function, {name: [2]})()
    assert hotjit.autotune(module.own, {"FREE": [1, 2]})() == 1


def test_bad_settings_are_refused_at_once():
    add = hotjit.load_inline(SOURCE).add
    for arguments, kind, message in [
        ((len, [{}]), TypeError, "takes a function or a kernel of a module"),
        ((add, {"NAP": 1}), TypeError, "a list of values for 'NAP'"),
        ((add, {"NAP": []}), ValueError, "got none"),
        ((add, dict.fromkeys("ABCDEFGHIJ", range(10))), ValueError, "4096 variants, got more"),
        ((add, {"n": [1]}), ValueError, "'n' is an argument"),
        ((hotjit.load_inline(SOURCE)["add<float, 0>"], {"NAP": [1]}), ValueError, "add itself"),
        ((add, {"A -DB": [1]}), ValueError, "not the name of"),
        ((add, [{}], ["m"]), ValueError, "no argument 'm'"),
        ((add, [{}], [], lambda a: (1, 1)), TypeError, "is no kernel"),
    ]:
        with pytest.raises(kind, match=message):
            hotjit.autotune(*arguments)
