"""Templates that are instantiated when they are first called."""

import inspect
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import hotjit
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from hotjit._module import core_of
from support import processes

SOURCE = """
template <class T, int BY = 2>
double scaled(const T* x, int at = 0) { return static_cast<double>(x[at]) * BY; }
template <class T> long size_of(T value) { return sizeof(T) + std::is_floating_point_v<T> * 100; }
template <class T> void fill(T* x, T value) { *x = value; }
template <class T> void copy(const T* from, T* to) { *to = *from; }
template <class T, int N> long rank(hotjit::Accessor<const T, N> x) { return N * 10 + sizeof(T); }
template <class T> struct Pair { int n; const T* data; };
template <class T> T last(Pair<T> pair) { return pair.data[pair.n - 1]; }
enum class Mode { kOne = 1, kTwo };
template <int A = 3, int B = A * 2, Mode M = Mode::kOne, bool ON = false, class U = long>
long mix() { return A * 10000 + B * 1000 + int(M) * 100 + ON * 10 + sizeof(U); }
template <int... N> int sum() { return (N + ... + 0); }
template <int N> int positive() {
  static_assert(N > 0, "N must be positive");
  return N;
}
template <class T, class = std::enable_if_t<std::is_integral_v<T>>> T whole(const T* x) {
  return *x;
}
namespace ops { template <int N> int inner() { return N; } }
template <class T> int overloaded(T*) { return 1; }
template <class T> int overloaded(T*, int) { return 2; }
"""


@pytest.fixture(scope="module")
def module():
    return hotjit.load_inline(SOURCE)


def test_a_type_follows_the_dtype_of_any_librarys_tensor(module):
    tensors = [
        np.array([3], np.float32),
        np.array([3], np.int8),
        torch.tensor([3], dtype=torch.bfloat16),
        torch.tensor([3], dtype=torch.float16),
        jnp.array([3], jnp.float32),
        jnp.array([3], jnp.int8),
    ]
    assert [module.scaled(x) for x in tensors * 2] == [6] * 12


def test_other_parameters_come_by_keyword(module):
    x = np.array([1, 3], np.float32)
    for _ in range(2):
        assert [module.scaled(x, BY=by) for by in (2, -1, np.int64(-1))] == [2, -1, -1]
        assert module.scaled(at=1, BY=-1, x=x) == module.scaled(**{"BY": -1, "x": x, "at": 1}) == -3
    types = ["float", "float32", np.float32, torch.float32, x.dtype]
    assert [module.scaled(x, T=each) for each in types] == [2] * 5
    assert str(inspect.signature(module.scaled)) == "(x, at=0, *, T=Ellipsis, BY=Ellipsis)"
    assert module.sum(N=(1, 2, 3)) == 6


def test_a_default_holds_although_a_later_parameter_is_given(module):
    assert module.mix() == 36108
    assert (
        module.mix(A=4, M=2, U="char") == module.mix(A="2 * 2", M="Mode::kTwo", U="int8") == 48201
    )
    assert module.mix(ON=True) == 36118


def test_a_value_has_its_parameters_type():
    source = """
        template <unsigned A, int B = (A - 2 > 0), int C = 0> int wraps() { return B; }
        template <float S> bool is_negative() { return std::signbit(S); }"""
    module = hotjit.load_inline(source, extra_cflags="-std=c++20")
    assert module.wraps(A=1, C=0) == 1
    assert [module.is_negative(S=each) for each in (0.0, -0.0, -0.1)] == [False, True, True]


def test_a_number_decides_only_where_no_tensor_does(module):
    assert [module.size_of(each) for each in (1, 1.0, True, np.float32(1))] == [8, 108, 1, 104]
    x = np.zeros(1, np.float32)
    module.fill(x, 2)
    assert x[0] == 2


def test_a_rank_and_a_structs_type_are_deduced(module):
    assert [module.rank(np.ones((1,) * rank, np.int16)) for rank in (1, 3, 1)] == [12, 32, 12]
    assert module.last({"n": 2, "data": np.array([1, 2], np.int32)}) == 2
    assert module.last((1, np.array([1.5]))) == 1.5


def test_any_template_can_be_asked_for_by_name(module):
    assert module["scaled<float, 2>"](np.ones(1, np.float32)) == 2
    assert module["ops::inner<4>"]() == 4
    assert "scaled" in module
    with pytest.raises(KeyError, match="has no function 'missing<int>'"):
        module["missing<int>"]
    with pytest.raises(AttributeError, match="overloaded template"):
        module.overloaded  # noqa: B018


def test_a_call_that_names_no_instantiation_says_why_at_the_template(module):
    x = np.ones(1, np.float32)
    for call, message in [
        (lambda: module.scaled(None), "cannot deduce the template parameter 'T' from 'x'"),
        (lambda: module.scaled(), "argument 'x' is missing"),
        (lambda: module.scaled(x, BYE=1), "no parameter 'BYE'"),
        (lambda: module.scaled(x, BY=[1]), "'BY': expected a number or C.. text"),
        (lambda: module.scaled(x, T=3), "'T': expected a dtype or a C.. type's name"),
    ]:
        with pytest.raises(TypeError, match=rf"^cpp_sources\[0\]:3: scaled\(\): .*{message}"):
            call()
    with pytest.raises(TypeError, match="'T' is float32 by 'from_' and float64 by 'to'"):
        module.copy(x, np.ones(1))
    with pytest.raises(TypeError, match="parameter 'N'; pass N="):
        module.positive()


def test_an_instantiation_that_fails_does_so_at_the_users_line(module):
    for call, line, message in [
        (lambda: module.positive(N=0), 15, "N must be positive"),
        (lambda: module.positive(N=1 << 40), 14, "invalid explicitly-specified argument"),
        (lambda: module.whole(np.ones(1)), 18, "requirement 'std::is_integral_v<double>'"),
        (lambda: module["overloaded<int>"], 22, "it is overloaded"),
    ]:
        with pytest.raises(hotjit.CompileError, match=message) as caught:
            call()
        assert caught.value.diagnostics[0][:2] == ("cpp_sources[0]", line)


@pytest.mark.parametrize("text", ["int>, x = &positive<1", "int, 3", "int> //", "int; int y", ""])
def test_text_stays_one_argument(module, text):
    with pytest.raises(ValueError, match=r"not one argument|not the name of a function"):
        module.scaled(None, T=text)


def test_another_process_compiles_nothing(module):
    assert module.positive(N=7) == 7
    code = "import hotjit, sys; print(hotjit.load_inline(sys.argv[1]).positive(N=7))"
    assert processes.run_python(code, SOURCE, HOTJIT_NO_COMPILE=1) == "7"


def test_a_bundle_carries_the_instantiations_that_were_used(module, tmp_path):
    assert module.positive(N=8) == 8
    command = [sys.executable, "-m", "hotjit", "cache"]
    keys = module.info.key, core_of(module).instantiate("positive<8>", []).info.key
    processes.run([*command, "export", tmp_path / "bundle", *keys])
    elsewhere = {"HOTJIT_CACHE_DIR": tmp_path / "cache", "HOTJIT_NO_COMPILE": 1}
    processes.run([*command, "import", tmp_path / "bundle"], **elsewhere)
    code = "import hotjit, sys; print(hotjit.load_inline(sys.argv[1]).positive(N=8))"
    assert processes.run_python(code, SOURCE, **elsewhere) == "8"


def test_threads_that_race_to_an_instantiation_get_the_same_one(unseen):
    source = "template <int N> int count() { static int calls; return ++calls; }"
    count = hotjit.load_inline(source + unseen).count
    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(lambda i: count(N=i % 2), range(8))) == [1, 1, 2, 2, 3, 3, 4, 4]


def test_functions_may_list_a_template():
    source = "namespace a { template <int N> static int f() { return N; } }"
    assert hotjit.load_inline(source, functions="a::f")["a::f"](N=2) == 2


STATE = """
int counter = 0;
int read() { return counter; }
static int next() { static int calls; return ++calls; }
const int kTable[] = {4, 5};
template <int N> int bump() { return counter += N; }
template <int N> int shared_static() { return next(); }
template <int N, int UNUSED = 0> int own_static() { static int calls; return ++calls; }
template <int N> int table() { return kTable[N]; }
"""


def test_an_instantiation_never_gets_a_second_copy_of_a_variable():
    module = hotjit.load_inline(STATE)
    with pytest.raises(hotjit.CompileError, match=r"'counter' \(cpp_sources\[0\]:2\).*functions="):
        module.bump(N=1)
    assert module.shared_static(N=1) == 1
    with pytest.raises(hotjit.CompileError, match=r"'calls'.*which 'shared_static<1>' also uses"):
        module.shared_static(N=2)
    assert [module.own_static(N=1), module["own_static<1, 0>"](), module.own_static(N=2)] == [
        1,
        2,
        1,
    ]
    assert [module.table(N=0), module.table(N=1)] == [4, 5]


def test_a_constant_is_copied_only_if_its_copy_must_be_equal(tmp_path):
    (tmp_path / "a.cc").write_text("""
        int far();
        const std::vector<std::string> kNames = {"a", "bcd"};
        const float kLog = std::log(1.f) + 1;
        const int kSeed = std::rand();
        float plain() { return kNames.size() + kLog + kSeed; }
        template <int N> int constants() { return kNames[N].size() + kLog + far(); }
        template <int N> int seeded() { return kSeed; }""")
    (tmp_path / "b.cc").write_text("const std::vector<int> k = {10}; int far() { return k[0]; }")
    module = hotjit.load(sorted(tmp_path.glob("*.cc")))
    assert [module.constants(N=0), module.constants(N=1)] == [12, 14]
    with pytest.raises(hotjit.CompileError, match="'kSeed'"):
        module.seeded(N=0)


def test_listed_instantiations_share_the_modules_variables():
    module = hotjit.load_inline(STATE, functions=["read", "bump<1>", "bump<1 + 1>"])
    assert (module.bump(N=1), module.bump(N=2), module.read()) == (1, 3, 3)


def test_only_the_initialisers_that_it_needs_run_again(capfd):
    module = hotjit.load_inline("""
        static int noisy = (std::puts("started"), std::fflush(stdout));
        __attribute__((constructor)) static void start() { std::puts("also"); std::fflush(stdout); }
        static std::vector<int> registry;
        static bool add(int n) { registry.push_back(n); return true; }
        static bool added = add(6);
        template <int N> struct Table { static inline std::vector<int> items{N}; };
        template <int N> int first() { return registry.at(0) + Table<N>::items.at(0); }""")
    assert sorted(capfd.readouterr().out.split()) == ["also", "started"]
    assert module.first(N=1) == 7
    assert capfd.readouterr().out == ""


def test_an_instantiation_may_call_another_file_but_not_copy_its_state(tmp_path):
    (tmp_path / "a.cc").write_text("""
        int pure(int); int stateful();
        template <int N> int f() { return pure(N); }
        template <int N> int g() { return stateful(); }
        template <int N> int alone() { return N; }""")
    (tmp_path / "b.cc").write_text("""
        int pure(int n) { return 2 * n; }
        int stateful() { static int calls; return ++calls; }""")
    module = hotjit.load(sorted(tmp_path.glob("*.cc")))
    assert (module.f(N=2), module.alone(N=3)) == (4, 3)
    with pytest.raises(hotjit.CompileError, match=r"'calls' \(.*b.cc:3\)"):
        module.g(N=1)


def test_an_instantiation_is_of_the_sources_as_they_were_loaded(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "k.h").write_text("constexpr int kBase = 10;")
    (tmp_path / "a.cc").write_text('#include "k.h"\ntemplate <int N> int f() { return kBase + N; }')
    module = hotjit.load("a.cc")
    (tmp_path / "a.cc").write_text("broken")
    os.chdir("/")
    assert module.f(N=1) == 11
    (tmp_path / "k.h").write_text("constexpr int kBase = 20;")
    with pytest.raises(hotjit.CompileError, match=r"k\.h.*Load the module again"):
        module.f(N=2)
    assert module.f(N=1) == 11


def test_an_instantiation_may_return_and_take_objects():
    module = hotjit.load_inline("""
        #include <memory>
        template <class T> struct Box { T value; T get() const { return value; } };
        template <class T> auto pack(const T* x) { return std::make_unique<Box<T>>(Box<T>{*x}); }
        int open(const Box<int>& box) { return box.value; }""")
    box = module.pack(np.array([3], np.int32))
    assert (box.get(), module.open(box)) == (3, 3)
