"""<cmath> in constant expressions has g++'s values, which are correctly rounded."""

import ctypes
import itertools
import math
import random

import hotjit
import numpy as np
import pytest
from support import toolkit

ANY, POSITIVE, UNIT = (-40, 40), (1e-6, 1e6), (-1, 1)
DOMAINS = {
    "asinh atan cbrt ceil cos cosh erf exp exp2 expm1 fabs floor": (ANY,),
    "ilogb llround logb lround round sin sinh tan tanh trunc": (ANY,),
    "log log10 log1p log2 sqrt": (POSITIVE,),
    "acos asin atanh": (UNIT,),
    "atan2 copysign fdim fmax fmin fmod hypot nextafter remainder": (ANY, ANY),
    "acosh": ((1, 1e6),),
    "erfc": ((-8, 8),),
    "tgamma": ((-20, 30),),
    "pow": ((0.01, 30), (-9, 9)),
    "fma": (ANY, ANY, ANY),
}
EDGES = """sqrt(64) sqrt(-0.0) sqrt(5e-324) sqrt(1.7e308) pow(2,10) pow(-2,-3) pow(5,23) pow(10,22)
    pow(10,23) pow(0.0,0) pow(-0.0,3) pow(2.f,3) pow(10.f,-4.f) pow(-1,1e300) pow(1.0001,7000)
    log(1) log10(1000) log2(1024) log1p(1e-300) exp(0) exp(709) exp(-700) exp2(-1000) expm1(-0.0)
    expm1(1e-20) expm1(-800) cbrt(-27) sin(3.141592653589793) cos(1.5707963267948966) sin(-0.0)
    sin(1e17) tan(1.5707963267948966) acos(-1) acos(1) asin(1) atan2(0.0,-1) atan2(-0.0,1)
    atan2(1,0) atan(1e300) sinh(1e-10) tanh(1000) asinh(1e300) acosh(1) atanh(0) erf(0) erf(30)
    erfc(26) tgamma(1) tgamma(171) tgamma(0.5) floor(-0.5) ceil(-0.5) round(2.5) round(-2.5)
    round(0.49999999999999994) trunc(1e300) fmod(-6,3) fmod(1e300,7) remainder(5,2) remainder(7,2)
    hypot(3,4) hypot(1e300,1e300) ldexp(3,-4) scalbn(1.f,100) ilogb(0.3) nextafter(1.0,0.0)
    nextafter(-1.f,-2.f) fma(2,3.f,4) copysign(1,-0.0)"""


def random_calls(count, seed):
    generator = random.Random(seed)
    for names, domains in DOMAINS.items():
        for name, suffix in itertools.product(names.split(), ("f", "", "l") * count):
            scale = 1 if name == "acosh" else generator.choice([1, 1, 0.1, 1e-3])
            values = [(generator.uniform(*ends) * scale).hex() + suffix for ends in domains]
            yield f"{generator.choice([f'std::{name}', name + suffix])}({', '.join(values)})"


def disagreements(calls, tmp_path):
    # Two doubles hold a long double.
    source = f"""#include <cmath>
        extern "C" void fill(double* out) {{
          constexpr long double values[] = {{{", ".join(f"1.L * {call}" for call in calls)}}};
          for (long double value : values) {{ *out++ = value; *out++ = value - (double)value; }}
        }}"""
    (tmp_path / "a.cc").write_text(source)
    toolkit.run("g++", "-shared", "-fPIC", tmp_path / "a.cc", "-o", tmp_path / "a.so")
    ours, theirs = np.zeros((2, len(calls), 2))
    hotjit.load_inline(source).fill(ours)
    ctypes.CDLL(str(tmp_path / "a.so")).fill(ctypes.c_void_p(theirs.ctypes.data))
    assert theirs.any()
    return [c for c, a, b in zip(calls, ours, theirs, strict=True) if a.tobytes() != b.tobytes()]


def test_random_constants_are_gccs_to_the_last_bit(tmp_path):
    assert disagreements(list(random_calls(count=4, seed=1)), tmp_path) == []


def test_constants_at_the_edges_are_gccs_to_the_last_bit(tmp_path):
    assert disagreements([f"std::{call}" for call in EDGES.split()], tmp_path) == []


@pytest.mark.parametrize("standard", ["c++17", "c++20", "gnu++23"])
def test_a_constexpr_function_calls_the_library_at_run_time(standard):
    source = """using namespace std;
        constexpr double wave(double x) { return sin(x); }
        struct Table { double at[4096] = {};
          constexpr Table() { for (int i = 0; i < 4096; ++i) at[i] = wave(i); } };
        constexpr Table kTable;
        double f(double x) { return wave(x) + kTable.at[4095]; }"""
    module = hotjit.load_inline(source, extra_cflags=f"-std={standard}")
    assert module.f(1e300) == pytest.approx(math.sin(1e300) + math.sin(4095), rel=1e-15)
