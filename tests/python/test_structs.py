"""Structs, spans and pointers to structs, in host functions."""

import collections
import ctypes
import dataclasses
import struct

import hotjit
import numpy as np
import pytest
import torch

SOURCE = """
#include <span>
struct Point { float x, y; };
struct Base { short id; };
struct Job : Base {
  Point corners[2];
  const float* weights;
  std::array<int8_t, 2> pair;
  double scale = 2.5;
  unsigned flags : 3;
  int offset : 5;
  struct { bool is_on; };
};
double weigh(const Job& job) { return job.scale * job.weights[1] * job.corners[1].y; }
Job echo(Job job) { return job; }
Point add(Point a, Point b = {10, 20}) { return {a.x + b.x, a.y + b.y}; }
float moved(Point&& p) { return p.x; }
std::vector<Point> swapped(std::vector<Point> all) {
  for (Point& p : all) std::swap(p.x, p.y);
  return all;
}
void shift(Point* points, int n) { while (n--) points[n].y += 1; }
float first_x(const Point* p) { return p->x; }
struct Mixed { int32_t count; float value; };
float total(std::span<const Mixed> all) {
  float sum = 0;
  for (const Mixed& each : all) sum += each.count * each.value;
  return sum;
}
void twice(std::span<float> x) { for (float& v : x) v *= 2; }
float third(std::span<const float, 3> x) { return x[2]; }
struct Views { std::span<const int> in; hotjit::Accessor<int, 1> out; };
void copy(Views v) { for (size_t i = 0; i < v.in.size(); ++i) v.out[i] = v.in[i]; }
struct alignas(128) Wide { char c; };
bool is_aligned(const Wide& w) { return reinterpret_cast<uintptr_t>(&w) % 128 == 0; }
union Bits { float real; uint32_t word; };
uint32_t word(Bits bits) { return bits.word; }
struct Narrow { _Float16 half; __bf16 brain; };
std::vector<Narrow> narrow(std::vector<Narrow> all) { return all; }
struct stat { int size; };
int stat(int);
int hidden(struct stat s) { return s.size; }
struct Owner { std::string text; };
int by_value(Owner owner) { return 0; }
"""
JOB = {
    "id": 7,
    "corners": [{"x": 1.0, "y": 2.0}, {"x": 3.0, "y": 4.0}],
    "weights": None,
    "pair": [-1, 1],
    "flags": 5,
    "offset": -16,
    "is_on": True,
}


@pytest.fixture(scope="module")
def module():
    return hotjit.load_inline(SOURCE, extra_cflags="-std=c++20")


def floats(*values):
    return np.array(values, np.float32)


def test_a_struct_comes_back_as_it_went_in_with_its_initialisers(module):
    result = module.echo(JOB)
    assert result.pop("weights").value is None
    assert result | {"weights": None} == JOB | {"scale": 2.5}


def test_a_pointer_field_takes_a_tensor(module):
    assert module.weigh(JOB | {"weights": floats(0, 3)}) == 2.5 * 3 * 4
    assert module.weigh(JOB | {"weights": torch.ones(2), "scale": 1}) == 4


def test_every_form_of_a_struct_gives_the_same(module):
    class Native(ctypes.Structure):
        _fields_ = (("x", ctypes.c_float), ("y", ctypes.c_float))

    forms = [
        {"y": 2, "x": 1},
        (1, 2),
        [1, 2],
        dataclasses.make_dataclass("Point", ["y", "x"])(x=1, y=2),
        collections.namedtuple("Point", "y x")(x=1, y=2),
        collections.OrderedDict(x=1, y=2),
        struct.pack("ff", 1, 2),
        Native(1, 2),
    ]
    assert [module.add(form) for form in forms] == [{"x": 11, "y": 22}] * len(forms)
    assert module.moved((1, 2)) == 1
    assert module.swapped([(1, 2)]) == [{"x": 2, "y": 1}]


@pytest.mark.parametrize(
    ("change", "kind", "message"),
    [
        ({"flag": 1}, TypeError, "there is no field 'flag'; its fields are id, corners"),
        ({"id": 1 << 15}, OverflowError, "field 'id': expected a value in the range of int16"),
        ({"flags": 8}, OverflowError, "field 'flags': expected a value that fits 3 bits"),
        ({"offset": 16}, OverflowError, "field 'offset': expected a value that fits 5 bits"),
        ({"corners": [(1, 2), {"x": 1}]}, TypeError, "'corners': item 1: field 'y' is missing"),
        ({"corners": [(1, 2), (1, 2, 3)]}, ValueError, "item 1: expected 2 items, got 3"),
        ({"corners": [(1, 2), (1,)]}, ValueError, "item 1: field 'y' is missing"),
        ({"pair": [1]}, ValueError, "field 'pair': expected 2 items, got 1"),
        ({"weights": np.ones(2)}, TypeError, "field 'weights': expected a tensor of float32"),
        ({"corners": [floats(1, 2)] * 2}, TypeError, "expected a dict, a tuple or a dataclass"),
    ],
)
def test_a_bad_field_is_named(module, change, kind, message):
    with pytest.raises(kind, match=r"echo\(\): argument 'job'") as caught:
        module.echo(JOB | change)
    assert message in str(caught.value)


def test_a_pointer_to_structs_takes_their_numbers_or_their_bytes(module):
    points = floats(1, 2, 3, 4)
    module.shift(points, 2)
    module.shift(points.view(np.uint8), 1)
    assert points.tolist() == [1, 4, 3, 5]
    assert module.first_x({"x": 6, "y": 0}) == 6
    mixed = np.array([(2, 1.5), (3, 2)], "i4,f4")
    assert module.total(mixed.view(np.uint8)) == 9
    with pytest.raises(TypeError, match="expected a tensor of uint8, got one of float32"):
        module.total(mixed.view(np.float32))
    with pytest.raises(ValueError, match="a multiple of 2, got one of size 3"):
        module.shift(points[:3], 1)
    with pytest.raises(ValueError, match="aligned to 4 bytes"):
        module.shift(points.view(np.uint8)[1:9], 1)


def test_a_span_takes_a_contiguous_tensor(module):
    x = torch.arange(3.0)
    version = x._version
    module.twice(x)
    module.twice(floats())
    assert (module.third(x), x._version) == (4, version + 1)
    with pytest.raises(ValueError, match="expected 3 elements, got 2"):
        module.third(x[:2])
    with pytest.raises(ValueError, match="contiguous"):
        module.twice(x[::2])


def test_a_field_may_be_a_view_and_have_a_keywords_name(module):
    out = np.zeros(4, np.int32)
    views = dataclasses.make_dataclass("Views", ["in_", "out"])
    module.copy(views(np.array([1, 2], np.int32), out[::-2]))
    assert out.tolist() == [0, 2, 0, 1]


def test_unusual_structs_are_laid_out_as_the_compiler_does(module):
    assert module.is_aligned((1,))
    assert module.hidden({"size": 3}) == 3
    assert module.word(struct.pack("f", 1)) == 0x3F800000
    with pytest.raises(ValueError, match="expected 4 bytes, got 3"):
        module.word(b"abc")
    with pytest.raises(AttributeError, match="'Owner', which cannot be passed"):
        module.by_value  # noqa: B018


def test_narrow_fields_round_as_torch_does(module):
    torch.manual_seed(0)
    edges = torch.tensor([0, -0.0, 65504, 2**-24, 2**-25, 1 + 2**-8, 1 + 2**-11, float("inf")])
    values = torch.cat([torch.randn(500) * 10.0 ** torch.randint(-9, 4, (500,)), edges])
    results = module.narrow([(value, value) for value in values.tolist()])
    assert [each["half"] for each in results] == values.half().tolist()
    assert [each["brain"] for each in results] == values.bfloat16().tolist()


def test_a_c_function_takes_and_returns_a_struct(tmp_path):
    (tmp_path / "a.c").write_text(
        "typedef struct { int a; double b; } Pair; Pair next(Pair p) { p.a++; return p; }"
    )
    assert hotjit.load(tmp_path / "a.c").next((1, 2)) == {"a": 2, "b": 2}


def test_a_signature_that_cannot_be_completed_does_not_fail_the_source():
    module = hotjit.load_inline("""
        template <class T> struct Broken { typename T::missing field; };
        struct Unknown;
        int broken(const Broken<int>& b) { return 0; }
        int unknown(Unknown* u) { return 0; }
        struct Pinned { int n; Pinned(const Pinned&) = delete; };
        int pinned(Pinned p) { return 0; }
        struct Taken { int n; Taken(Taken&) = default; };
        int taken(Taken t) { return 0; }
        int fine() { return 1; }""")
    assert dir(module) == ["fine", "info"]
