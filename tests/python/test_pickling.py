"""Modules and their functions are copied, and pickled as their requests."""

import copy
import gc
import io
import pickle
import weakref

import hotjit
import numpy as np
import pytest
import torch
from support import processes

SOURCE = """
int add(int a, int b) { return a + b; }
template <class T> T first(const T* x) { return *x; }
"""


class Layer(torch.nn.Module):
    def __init__(self, module):
        super().__init__()
        self.module, self.add = module, module.add

    def forward(self, x):
        return self.add(self.module.first(x), 1)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_module_and_each_kind_of_function_can_be_duplicated(duplicate):
    module = hotjit.load_inline(SOURCE, name="mine", functions={"add": "Adds.", "first": ""})
    tuned = hotjit.autotune(module.first, [{}])
    x = np.array([3], np.int32)
    again, add, *firsts = duplicate([module, module.add, module.first, module["first<int>"], tuned])
    assert (again.info.key, repr(again)) == (module.info.key, repr(module))
    assert (add(1, 2), add.__doc__, [first(x) for first in firsts]) == (3, "Adds.", [3, 3, 3])
    kernel = hotjit.load_inline(cuda_sources="__global__ void k() {}", arch="sm_90").k
    assert duplicate(kernel).info.key == kernel.info.key


def test_a_model_that_holds_one_is_saved_and_copied():
    model, file = Layer(hotjit.load_inline(SOURCE)), io.BytesIO()
    torch.save(model, file)
    file.seek(0)
    for each in (torch.load(file, weights_only=False), copy.deepcopy(model)):
        assert each(torch.tensor([3], dtype=torch.int32)) == 4


def test_a_spawned_dataloader_worker_can_call_it():
    first = hotjit.load_inline(SOURCE).first
    loader = torch.utils.data.DataLoader(
        [np.array([7], np.int32)],
        None,
        collate_fn=first,
        num_workers=1,
        multiprocessing_context="spawn",
    )
    assert list(loader) == [7]


def test_a_dask_worker_can_call_it():
    from distributed import Client

    add = hotjit.load_inline(SOURCE).add
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with Client(n_workers=1, processes=True, **loopback) as client:
        assert client.submit(add, 1, 2).result() == 3


def test_another_process_builds_it_from_another_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder, text in (("my headers", "a.h"), ("more", "b.h")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / text).write_text("+ 1")
    (tmp_path / "f.cc").write_text('int f() { return N\n#include "a.h"\n#include "b.h"\n; }')
    module = hotjit.load("f.cc", extra_cflags=["-Imy headers", "-DN=5 -I more"])
    (tmp_path / "f.pickle").write_bytes(pickle.dumps(module.f))
    monkeypatch.chdir("/")
    code = "import pickle, sys; print(pickle.load(open(sys.argv[1], 'rb'))())"
    assert processes.run_python(code, tmp_path / "f.pickle", HOTJIT_CACHE_DIR=tmp_path / "c") == "7"
    assert pickle.loads(pickle.dumps(module)).info.key == module.info.key


def test_a_modules_python_objects_go_with_it():
    module = hotjit.load_inline(SOURCE)
    assert module.add(module.first(np.ones(1, np.int32)), 1) == 2
    state = weakref.ref(module.add.__self__.module)
    del module
    gc.collect()
    assert state() is None
