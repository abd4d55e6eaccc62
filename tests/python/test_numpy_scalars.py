"""NumPy's scalars are numbers, even in the releases that give them `__dlpack__`."""

import hotjit
import numpy as np
import pytest

SOURCE = """
double add(int64_t i, double x, bool b) { return i + x + b; }
uintptr_t address(void* p) { return (uintptr_t)p; }
template <class T> int size(T value) { return sizeof value; }
int64_t count(hotjit::Tensor x) { return x.numel(); }
"""


class Exporting(np.int32):
    def __dlpack__(self, **options):
        return np.array(self).__dlpack__(**options)


@pytest.mark.parametrize("kind", [np.int32, Exporting])
def test_a_scalar_is_a_number_and_no_tensor(kind):
    module = hotjit.load_inline(SOURCE)
    assert module.add(kind(4), kind(2), kind(1)) == 7
    assert module.address(kind(64)) == 64
    with hotjit.use_stream(kind(64), "cuda:0"):
        assert hotjit.current_stream("cuda:0") == 64
    with pytest.raises(TypeError, match="argument 'x'"):
        module.count(kind(1))


def test_its_dtype_chooses_an_instantiation():
    assert hotjit.load_inline(SOURCE).size(np.int16(1)) == 2
