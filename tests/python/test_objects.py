"""C++ objects that Python holds, and Python callables that C++ calls."""

import copy
import gc
import inspect
import sys
import weakref

import hotjit
import numpy as np
import pytest

OBJECTS = """
#include <memory>
int alive = 0;
int count_alive() { return alive; }
struct Tag { long tag = 9; long get_tag() const { return tag; } };
struct Shape { virtual ~Shape() = default; virtual int sides() const { return 0; } };
class Counter : public Shape, public Tag {
 public:
  explicit Counter(int start) : n_(start) { ++alive; }
  ~Counter() override { --alive; }
  int add(int by = 1) { return n_ += by; }
  int get() const { return n_; }
  int sides() const override { return 4; }
  static int answer() { return 42; }
  std::unique_ptr<Counter> clone() const { return std::make_unique<Counter>(n_); }
  void keep(hotjit::Tensor x) { kept_ = x; }
  float kept() const { return *kept_.data<const float>(); }
  void fail() { throw std::out_of_range("no"); }
  void twin(int) {}
  void twin(float) {}
  void nowhere();
 private:
  void secret() {}
  int n_;
  hotjit::Tensor kept_;
};
std::unique_ptr<Counter> make(int n) { return n < 0 ? nullptr : std::make_unique<Counter>(n); }
std::shared_ptr<Counter> share() { return std::make_shared<Counter>(0); }
std::shared_ptr<const Counter> frozen() { return share(); }
std::vector<std::unique_ptr<Counter>> two() {
  std::vector<std::unique_ptr<Counter>> all;
  for (int n : {1, 2}) all.push_back(make(n));
  return all;
}
int bump(Counter& c) { return c.add(); }
int peek(const Counter* c) { return c ? c->get() : -1; }
long tag_of(const Tag& t) { return t.tag; }
int sides_of(Shape* s) { return s->sides(); }
std::shared_ptr<Counter> held;
long hold(std::shared_ptr<Counter> c) { held = c; return held.use_count(); }
template <class T> struct Box {
  T value;
  T get() { return value; }
  int length() { return value.size(); }
};
std::unique_ptr<Box<int>> box() { return std::make_unique<Box<int>>(Box<int>{5}); }
"""
CALLBACKS = """
#include <functional>
#include <thread>
struct Point { int x, y; };
double apply(std::function<double(double, int)> f) { return f(1.5, 2); }
int maybe(const std::function<int()>& f = nullptr) { return f ? f() : -1; }
std::string describe(std::function<std::string(const std::string&, Point)> f) {
  return f("a", {1, 2});
}
float through(hotjit::Tensor x, std::function<hotjit::Tensor(hotjit::Tensor)> f) {
  return *f(hotjit::Tensor::ZerosLike(x)).data<const float>();
}
void on_threads(std::function<void(int)> f) {
  std::vector<std::thread> threads;
  for (int i = 0; i < 4; ++i) threads.emplace_back(f, i);
  for (std::thread& thread : threads) thread.join();
}
std::function<void()> kept;
void keep(std::function<void()> f) { kept = f; }
void call_kept() { kept(); }
void dangling(std::function<const char*()> f) {}
"""


@pytest.fixture(scope="module")
def module():
    return hotjit.load_inline(OBJECTS)


@pytest.fixture(scope="module")
def calls():
    return hotjit.load_inline(CALLBACKS)


def test_an_object_has_its_classs_public_methods(module):
    counter = module.make(1)
    assert (counter.add(), counter.add(by=3), counter.clone().get()) == (2, 5, 5)
    assert (counter.sides(), counter.get_tag(), counter.answer()) == (4, 9, 42)
    assert str(inspect.signature(counter.add)) == "(by=1)"
    assert type(counter).__name__ == "Counter"
    assert "add" not in module
    assert module.make(-1) is None
    assert [each.get() for each in module.two()] == [1, 2]
    counter.keep(np.full(1, 7, np.float32))
    assert counter.kept() == 7
    with pytest.raises(IndexError, match="no"):
        counter.fail()


def test_a_method_that_cannot_be_called_says_why(module):
    counter, box = module.make(1), module.box()
    assert box.get() == 5
    for owner, name, reason in [
        (counter, "secret", "not public"),
        (counter, "twin", "overloaded"),
        (box, "length", "does not compile"),
    ]:
        with pytest.raises(AttributeError, match=reason):
            getattr(owner, name)
    with pytest.raises(RuntimeError, match="Counter::nowhere is declared, and no source defines"):
        counter.nowhere()


def test_an_object_is_taken_as_itself_or_as_a_base(module):
    counter = module.make(1)
    assert (module.bump(counter), module.peek(counter), module.peek(None)) == (2, 2, -1)
    assert (module.tag_of(counter), module.sides_of(counter)) == (9, 4)


def test_an_object_lives_as_long_as_its_last_owner(module):
    gc.collect()
    before = module.count_alive()
    unique, shared = module.make(1), module.share()
    assert module.hold(shared) == 3
    del unique, shared
    assert module.count_alive() == before + 1
    module.hold(None)
    assert module.count_alive() == before


def test_an_object_of_the_wrong_kind_is_refused(module):
    edited = hotjit.load_inline(OBJECTS.replace("  int n_;", "  int more_, n_;"))
    for call, message in [
        (lambda: module.bump(module.box()), "expected a Counter, got a Box<int>"),
        (lambda: module.bump(None), "expected a Counter that a function has returned"),
        (lambda: module.frozen().add(), "got a const one"),
        (lambda: module.hold(module.make(1)), "came in a std::unique_ptr"),
        (lambda: edited.bump(module.make(1)), "that class has other members"),
        (lambda: type(module.make(1))(), "made only by a function"),
        (lambda: copy.deepcopy(module.make(1)), "cannot pickle or copy a Counter"),
    ]:
        with pytest.raises(TypeError, match=message):
            call()
    assert edited.tag_of(module.make(1)) == 9


def test_classes_that_are_spelled_alike_keep_their_own_methods(tmp_path):
    template = "struct S { %s int get() { return x; } };"
    for name, members in (("a", "int x = 1;"), ("b", "long pad = 0; int x = 2;")):
        (tmp_path / name).mkdir()
        (tmp_path / name / "same.cc").write_text(f"""
            #include <memory>
            namespace {{ {template % members} }}
            auto {name}() {{ return std::make_unique<S>(); }}
            auto {name}1() {{ {template % "int x = 3;"} return std::make_unique<S>(); }}
            auto {name}2() {{ {template % "long pad, x = 4;"} return std::make_unique<S>(); }}
        """)
    module = hotjit.load(sorted(tmp_path.glob("*/same.cc")))
    assert [module[name]().get() for name in ("a", "b", "a1", "a2", "b1")] == [1, 2, 3, 4, 3]


def test_a_reference_with_a_default_is_never_to_a_copy():
    module = hotjit.load_inline("""
        #include <memory>
        struct Plain { int n = 1; void set(int to) { n = to; } } plain;
        struct Rich { std::string text = "abc"; } rich;
        auto make() { return std::make_unique<Plain>(); }
        const Plain* kept;
        int keep(const Plain& p = plain, Rich& r = rich) { kept = &p; return r.text.size(); }
        int read() { return kept == &plain ? -1 : kept->n; }""")
    own = module.make()
    assert (module.keep(), module.read(), module.keep(own), own.set(5)) == (3, -1, 3, None)
    assert module.read() == 5


def test_code_that_compiles_only_while_it_is_unused_is_left_out():
    source = """
        #include <memory>
        int nowhere();
        struct Item { int n; };
        template <class T> struct List {
          std::vector<T> items;
          void sort() { std::sort(items.begin(), items.end()); }
          int median() { sort(); return 0; }
          void sort_again() { std::sort(items.begin(), items.end()); }
          int wide() requires(sizeof(T) > 4) { return 0; }
          int lost() { return nowhere(); }
          __host__ __device__ void count(int* n) { atomicAdd(n, 1); }
          int size() { items.resize(2); return items.size(); }
        };
        auto make() { return std::make_shared<List<Item>>(); }
        inline int also_lost(Item) { return nowhere(); }
        __attribute__((always_inline, target("avx2"))) inline int wide(Item i) { return i.n; }
        struct Greedy { int n; template <class T> Greedy(T&& x) : n(x.missing) {} };
        int greedy(const Greedy g) { return g.n; }"""
    module = hotjit.load_inline(cuda_sources=source, arch="sm_90", extra_cuda_cflags="-std=c++20")
    assert dir(module) == ["greedy", "info", "make"]
    assert [name for name in dir(module.make()) if not name.startswith("_")] == ["size"]
    assert (module.make().size(), module.greedy((3,))) == (2, 3)


def test_a_method_may_be_defined_in_another_file(tmp_path):
    (tmp_path / "c.h").write_text("#include <memory>\nstruct C { int get(); };")
    (tmp_path / "a.cc").write_text('#include "c.h"\nauto make() { return std::make_unique<C>(); }')
    (tmp_path / "b.cc").write_text('#include "c.h"\nint C::get() { return 3; }')
    assert hotjit.load(sorted(tmp_path.glob("*.cc"))).make().get() == 3


def test_a_callable_gets_and_gives_what_a_function_can(calls):
    assert calls.apply(lambda x, n: x * n) == 3
    assert (calls.maybe(), calls.maybe(None), calls.maybe(lambda: 1)) == (-1, -1, 1)
    assert calls.describe(lambda text, point: f"{text}{point}") == "a{'x': 1, 'y': 2}"
    assert calls.through(np.ones(2, np.float32), lambda zeros: zeros + 5) == 5
    assert calls.maybe(lambda: calls.maybe(lambda: 2)) == 2
    assert "dangling" not in calls


def test_a_callables_exception_comes_back_as_itself(calls):
    error = KeyboardInterrupt("mine")

    def fail(*_):
        raise error

    with pytest.raises(KeyboardInterrupt) as caught:
        calls.apply(fail)
    assert caught.value is error
    with pytest.raises(TypeError, match=r"argument 'f'.*its result: expected a real number"):
        calls.apply(lambda x, n: "text")
    with pytest.raises(TypeError, match="expected a callable"):
        calls.apply(3)


def test_the_modules_threads_may_call_it(calls):
    seen = []
    calls.on_threads(seen.append)
    assert sorted(seen) == [0, 1, 2, 3]


def test_a_callable_is_not_kept_and_a_late_call_is_an_error(calls):
    def once():
        pass

    watched = weakref.ref(once)
    calls.keep(once)
    del once
    assert watched() is None
    with pytest.raises(RuntimeError, match=r"keep\(\) got as 'f' was called after that call"):
        calls.call_kept()


def test_callbacks_leak_no_references(calls):
    x = np.ones(1, np.float32)

    def give(_):
        return x

    before = sys.getrefcount(x), sys.getrefcount(give)
    for _ in range(100):
        calls.through(x, give)
    assert (sys.getrefcount(x), sys.getrefcount(give)) == before
