"""Everything in a signature that is not a tensor."""

import ctypes
import math

import hotjit
import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
ECHOED = {name: f"{name}_t" for name in INTEGERS} | {
    "float32": "float",
    "float64": "double",
    "boolean": "bool",
    "mode": "Mode",
    "opaque": "void*",
    "stream": "CUstream_st*",
    "c_string": "const char*",
    "view": "std::string_view",
    "string": "std::string",
    "optional": "std::optional<int>",
    "vector": "std::vector<int64_t>",
    "flags": "std::vector<bool>",
    "array": "std::array<float, 2>",
    "nested": "std::tuple<int, std::vector<std::pair<std::string, std::optional<double>>>>",
    "dtype": "DLDataType",
    "device": "DLDevice",
}


@pytest.fixture(scope="module")
def echo():
    head = "enum class Mode : uint8_t { kA }; struct CUstream_st;"
    return hotjit.load_inline(
        [head, *(f"{t} {name}({t} value) {{ return value; }}" for name, t in ECHOED.items())]
    )


class Stream(str):
    def __cuda_stream__(self):
        return ("any version", 0x1234)


@pytest.mark.parametrize("name", INTEGERS)
def test_integers_cover_their_range_and_no_more(echo, name):
    low, high = int(np.iinfo(name).min), int(np.iinfo(name).max)
    assert [echo[name](low), echo[name](high), echo[name](np.uint8(7))] == [low, high, 7]
    for value in (low - 1, high + 1, 10**5000, -(2**64)):
        with pytest.raises(OverflowError, match=f"argument 'value'.*range of {name}"):
            echo[name](value)


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("float32", 0.1, float(np.float32(0.1))),
        ("float32", np.float16(2), 2.0),
        ("float32", -math.inf, -math.inf),
        ("float32", 3.4028235e38, float(np.finfo(np.float32).max)),
        ("float64", 3, 3.0),
        ("boolean", np.True_, True),
        ("boolean", 0, False),
        ("mode", 200, 200),
        ("c_string", "é", "é"),
        ("c_string", None, None),
        ("view", b"a\0b", "a\0b"),
        ("string", "", ""),
        ("string", "\udcff", "\udcff"),
        ("optional", None, None),
        ("optional", 0, 0),
        ("vector", (), []),
        ("vector", tuple(range(100)), list(range(100))),
        ("flags", [True, False], [True, False]),
        ("array", (1, 2), [1.0, 2.0]),
        ("nested", [1, [["a", None], ("b", 2)]], (1, [("a", None), ("b", 2.0)])),
        ("stream", 5, 5),
        ("stream", Stream("text"), 0x1234),
        ("dtype", "bfloat16", "bfloat16"),
        ("dtype", torch.float8_e4m3fn, "float8_e4m3fn"),
        ("dtype", np.dtype("int16"), "int16"),
        ("dtype", np.float16, "float16"),
        ("dtype", jnp.bfloat16, "bfloat16"),
        ("device", "cuda:1", "cuda:1"),
        ("device", torch.device("cuda", 2), "cuda:2"),
        ("device", torch.device("cpu"), "cpu"),
    ],
)
def test_a_value_makes_the_round_trip(echo, name, given, expected):
    result = echo[name](given)
    assert (type(result), result) == (type(expected), expected)


def test_a_jax_device_is_a_device(echo):
    assert echo.device(jax.devices("cpu")[0]) == "cpu"


def test_a_void_pointer_takes_addresses_streams_and_tensors(echo):
    array = np.zeros(2)
    given = [None, 2**63, ctypes.c_void_p(9), ctypes.c_void_p(), Stream(), array]
    results = [echo.opaque(value) for value in given]
    assert {type(result) for result in results} == {ctypes.c_void_p}
    assert [result.value for result in results] == [None, 2**63, 9, None, 0x1234, array.ctypes.data]


@pytest.mark.parametrize(
    ("name", "given", "error", "message"),
    [
        ("int32", 1.0, TypeError, "expected an integer, got a value of type 'float'"),
        ("int32", None, TypeError, "expected an integer, got None"),
        ("int32", torch.tensor(1), TypeError, "expected an integer, got .*Tensor"),
        ("float32", "1", TypeError, "expected a real number, got .*'str'"),
        ("float32", np.complex64(1), TypeError, "expected a real number"),
        ("float32", np.ones(1), TypeError, "expected a real number"),
        ("float32", 1e39, OverflowError, r"range of float32, got 1e\+39"),
        ("float64", 10**400, OverflowError, "range of float64"),
        ("boolean", 2, OverflowError, "range of bool, got 2"),
        ("boolean", "yes", TypeError, "expected a bool"),
        ("mode", 256, OverflowError, "range of uint8"),
        ("opaque", "text", TypeError, "expected a tensor, an address or a stream"),
        ("opaque", -1, OverflowError, "got -1"),
        ("stream", 1.5, TypeError, "expected a stream"),
        ("c_string", "a\0b", ValueError, "NUL"),
        ("string", 1, TypeError, "expected a string"),
        ("vector", "12", TypeError, "expected a list or a tuple"),
        ("vector", [1, "2"], TypeError, "item 1: expected an integer"),
        ("array", [1], ValueError, "expected 2 items, got 1"),
        ("dtype", "float17", ValueError, "'float17'"),
        ("dtype", np.dtype(">f4"), ValueError, "'>f4'"),
        ("device", "cuda:x", ValueError, "'cuda:x'"),
        ("device", 0, TypeError, "expected a device"),
    ],
)
def test_a_bad_value_names_function_parameter_and_cause(echo, name, given, error, message):
    with pytest.raises(error, match=rf"^{name}\(\): argument 'value' \(.*{message}"):
        echo[name](given)


@pytest.mark.parametrize(
    ("args", "kwargs", "message"),
    [
        ((), {}, "is missing argument 'value'"),
        ((1, 2), {}, "takes 1 arguments, got 2"),
        ((), {"other": 1}, "has no parameter 'other'"),
        ((1,), {"value": 1}, "got two values for 'value'"),
    ],
)
def test_a_wrong_count_shows_the_declaration(echo, args, kwargs, message):
    with pytest.raises(TypeError, match=rf"^int32\(\) {message}.*int32_t int32\(int32_t value\)"):
        echo.int32(*args, **kwargs)


def test_many_parameters_all_arrive():
    parameters = ", ".join(f"int a{i}" for i in range(70))
    total = " + ".join(f"{i} * a{i}" for i in range(70))
    module = hotjit.load_inline(f"int f({parameters}) {{ return {total}; }}")
    assert module.f(*range(70)) == sum(i * i for i in range(70))
