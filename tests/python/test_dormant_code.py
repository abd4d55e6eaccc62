"""Unused inline code need not be valid, although exporting it would compile it."""

import subprocess

import hotjit
import pytest

BOX = """
#include <memory>
template <class T> __global__ void fill(T* x) { %s }
template <class T> struct Box {
  T* data;
  void launch() { fill<T><<<1, 1>>>(data); }
};
struct Item { int n; };
auto make() { return std::make_unique<Box<Item>>(); }
__global__ void plain(int* x) { *x = 1; }
int count(Item item) { return item.n; }
"""
COUNTER = """
#include <memory>
%s
struct Item { int n; };
struct Counter {
  int lost() { return %s; }
  int kept();
  int elsewhere();
};
int Counter::kept() { return 1; }
auto make() { return std::make_unique<Counter>(); }
inline int also_lost(Item) { return Counter().lost(); }
int by_default(Item, int n = Counter().lost()) { return n; }
int count(Item item, int more = 1) { return item.n + more; }
"""
LEFT_OUT = "some does not build: "


@pytest.mark.parametrize(
    ("body", "options"),
    [
        ("*x += 1;", {"arch": "sm_90"}),
        ("*x += 1;", {"arch": "sm_90", "device_compiler": "clang"}),
        ("*x += 1;", {"arch": "gfx90a"}),
        ("*x += 1;", {"arch": "sm_90", "cpp_sources": "int other() { return 2; }"}),
        ("__shared__ T big[1 << 20]; big[x->n] = *x; *x = big[1];", {"arch": "sm_90"}),
    ],
)
def test_a_kernel_that_only_a_method_launches_need_not_compile(body, options):
    info = hotjit.build_inline(cuda_sources=BOX % body, **options)
    assert [kernel.name for kernel in info.kernels] == ["plain"]
    assert info.log.count("are left out, because some do not build") == 1


def test_asking_for_what_was_left_out_gives_the_error():
    module = hotjit.load_inline(cuda_sources=BOX % "*x += 1;", arch="sm_90")
    assert module.count((3,)) == 3
    with pytest.raises(AttributeError, match=LEFT_OUT + r".*:3: .*\+="):
        module.make().launch()


@pytest.mark.parametrize(
    ("declaration", "use"),
    [
        ("int nowhere();", "nowhere()"),
        ('extern "C" int nowhere();', "nowhere()"),
        ("extern int nowhere;", "nowhere"),
        ("template <class T> int nowhere();", "nowhere<int>()"),
        ("", '({ asm("nowhere"); 0; })'),
    ],
)
@pytest.mark.parametrize("other", [[], ["int other() { return 2; }"]])
def test_what_only_unused_code_needs_may_be_missing(tmp_path, declaration, use, other):
    for index, text in enumerate([COUNTER % (declaration, use), *other]):
        (tmp_path / f"{index}.cc").write_text(text)
    module = hotjit.load(sorted(tmp_path.glob("*.cc")))
    assert (module.make().kept(), module.count((3,))) == (1, 4)
    for owner, name in [(module.make(), "lost"), (module, "also_lost"), (module, "by_default")]:
        with pytest.raises(AttributeError, match="nowhere"):
            getattr(owner, name)


def test_an_undefined_method_that_only_unused_code_calls_is_left_out():
    module = hotjit.load_inline(COUNTER % ("", "elsewhere()"))
    with pytest.raises(AttributeError, match=LEFT_OUT + ".*Counter::elsewhere"):
        module.make().elsewhere()


def test_a_method_comes_back_once_a_library_has_what_it_needs(tmp_path):
    def load(definition):
        archived = tmp_path / "extra.o"
        subprocess.run(
            ["g++", "-fPIC", "-xc++", "-c", "-", "-o", archived], input=definition, check=True
        )
        return hotjit.load_inline(COUNTER % ("int late();", "late()"), extra_ldflags=[archived])

    assert not hasattr(load(b"int early() { return 4; }").make(), "lost")
    assert load(b"int late() { return 5; }").make().lost() == 5


def test_an_error_in_code_that_is_used_or_listed_is_still_one():
    source = COUNTER % ('extern "C" int nowhere();', "nowhere()")
    for more, options in [
        ("int run() { return make()->lost(); }", {}),
        ("", {"functions": ["also_lost"]}),
    ]:
        with pytest.raises(hotjit.CompileError, match="nowhere") as caught:
            hotjit.load_inline(source + more, **options)
        assert len(caught.value.diagnostics) == 1
    with pytest.raises(hotjit.CompileError, match="misspelt") as caught:
        hotjit.build_inline(
            cuda_sources=BOX % "*x += 1;" + "__global__ void wrong() { misspelt(); }", arch="sm_90"
        )
    assert len(caught.value.diagnostics) == 1
