"""Which functions a module has, and how they look from Python."""

import inspect
import pydoc

import hotjit
import numpy as np
import pytest

MIXED = """
#include <map>
int plain(int a) { return a; }
inline int inlined() { return 2; }
extern "C" { int with_c_linkage() { return 3; } }
int only_declared();
static int hidden() { return 4; }
namespace { int unnamed() { return 5; } }
namespace ops {
int twice(int a) { return 2 * a; }
template <class T, int kBy> T scale(T x, T shift = kBy) { return x * kBy + shift; }
}
template <class T> struct Box { static int size() { return sizeof(T); } };
template <class T> T identity(T x) { return x; }
int overloaded(int) { return 1; }
int overloaded(float) { return 2; }
int unbindable(std::map<int, int> table) { return 0; }
"""


def test_by_default_the_bindable_global_definitions_are_exported():
    assert dir(hotjit.load_inline(MIXED)) == [
        "identity",
        "info",
        "inlined",
        "plain",
        "with_c_linkage",
    ]


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("hidden", "static"),
        ("overloaded", "overloaded"),
        ("unbindable", "parameter 'table'"),
        ("missing", "it exports plain"),
    ],
)
def test_a_function_that_was_left_out_says_why(name, reason):
    module = hotjit.load_inline(MIXED)
    assert name not in module
    with pytest.raises(AttributeError, match=reason):
        getattr(module, name)
    with pytest.raises(KeyError, match=reason):
        module[name]


def test_listed_names_may_be_static_qualified_or_instantiations():
    names = ["hidden", "unnamed", "ops::twice", "ops::scale<float, 4>", "Box<double>::size"]
    module = hotjit.load_inline(MIXED, functions=names)
    assert (module.hidden(), module.unnamed(), module["ops::twice"](4)) == (4, 5, 8)
    assert module["ops::scale<float, 4>"](0.5) == 6
    assert module["Box<double>::size"]() == 8
    assert "plain" not in module


def test_an_empty_list_exports_nothing():
    assert dir(hotjit.load_inline(MIXED, functions=[])) == ["info"]


def test_a_function_may_share_a_name_with_the_c_library_or_with_info():
    source = """
        int step(int a) { return a + 1; }
        int pause(int a) { return step(a); }
        int info() { return 7; }"""
    module = hotjit.load_inline(source)
    assert (module.pause(1), module["info"](), module.info.device_compiler) == (2, 7, None)


def test_the_users_macros_do_not_reach_the_wrappers():
    source = """
        std::vector<int> f(int a, double b = 2) { return {a, int(b)}; }
        #define size 1
        #define integer 2
        #define real 3
        #define vector 4
    """
    assert hotjit.load_inline(source).f(1) == [1, 2]


def test_list_elements_form_one_translation_unit():
    assert hotjit.load_inline(["static int a = 5; // no newline", "int f() { return a; }"]).f() == 5


def test_keywords_and_defaults_work_in_any_position():
    module = hotjit.load_inline("""
        namespace config { int next() { static int n = 0; return ++n; } }
        using config::next;
        std::string f(int a, int b = next(), const std::string& c = "c", int in = 9) {
          return std::to_string(a) + std::to_string(b) + c + std::to_string(in);
        }""")
    assert [module.f(0), module.f(0, c="x"), module.f(in_=1, b=7, a=5)] == ["01c9", "02x9", "57c1"]


def test_help_and_signature_show_the_real_parameters():
    source = """
        void f(const float* data, int, float scale = 0.5f, bool on = true, const char* tag = "t",
               std::vector<int> more = {}) {}
        void g(int count) {}"""
    module = hotjit.load_inline(source, functions={"f": "", "g": 'Counts\n"things".'})
    assert str(inspect.signature(module.f)) == (
        "(data, arg1, scale=0.5, on=True, tag='t', more=Ellipsis)"
    )
    assert module.f.__doc__.startswith("void f(const float *data, int arg1, float scale = 0.5F")
    assert module.g.__doc__ == 'Counts\n"things".'
    assert "g(count)" in pydoc.plain(pydoc.render_doc(module.g))


def test_files_in_c_and_cpp_link_into_one_module(tmp_path):
    (tmp_path / "scale.h").write_text("#define SCALE 3\n")
    (tmp_path / "sum.c").write_text("""
        #include "scale.h"
        enum mode { PLAIN, SCALED };
        float total(const float* restrict x, int n, enum mode class) {
          float sum = 0;
          while (n--) sum += x[n];
          return class ? sum * SCALE : sum;
        }
        const char* label(void) { return "c"; }
        int three(void) { return SCALE; }""")
    (tmp_path / "more.cpp").write_text('extern "C" int three(); int four() { return three() + 1; }')
    module = hotjit.load(
        [tmp_path / "sum.c", str(tmp_path / "more.cpp")], extra_cflags="-std=c++20"
    )
    assert module.total(np.ones(2, np.float32), 2, 1) == 6
    assert (module.label(), module.four()) == ("c", 4)


def test_tvm_ffi_spellings_need_no_tvm_ffi():
    module = hotjit.load_inline("""
        void add_one(tvm::ffi::Tensor x, tvm::ffi::TensorView y) {
          DLDataType f32{kDLFloat, 32, 1};
          TVM_FFI_ICHECK(x->dtype == f32) << "x must be float32, not " << x->dtype;
          TVM_FFI_ICHECK_EQ(x->shape[0], y.size(0));
          TVM_FFI_ICHECK_GE(x->ndim, 1);
          for (int i = 0; i < x->shape[0]; ++i) {
            static_cast<float*>(y->data)[i] = static_cast<float*>(x->data)[i] + 1;
          }
        }""")
    x, y = np.arange(3, dtype=np.float32), np.zeros(3, np.float32)
    module.add_one(x, y)
    assert y.tolist() == [1, 2, 3]
    with pytest.raises(RuntimeError, match="x must be float32, not float64"):
        module.add_one(np.zeros(3), y)
    with pytest.raises(RuntimeError, match=r"\(3 vs. 2\)"):
        module.add_one(x, y[:2])


def test_a_temporary_behind_a_default_lives_through_the_call():
    source = """
        struct Text : std::string { using std::string::string; ~Text() { assign(size(), '?'); } };
        std::string f(std::string_view s = Text(40, 'a')) { return std::string(s); }"""
    assert hotjit.load_inline(source).f() == "a" * 40
