"""Uses hotjit from many threads, in a Python with no GIL. Its argument names one race to run."""

import faulthandler
import gc
import logging
import os
import sys
import threading
import uuid
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import hotjit
import numpy as np

THREADS = 8
SOURCE = Path(__file__).with_suffix(".cpp").read_text()
RACES = {}


def race(function):
    RACES[function.__name__] = function
    return function


def together(work, rounds=1):
    """Return each thread's results of `work(thread, step)`. The threads start at once."""
    start = threading.Barrier(THREADS)

    def run(thread):
        start.wait()
        return [work(thread, step) for step in range(rounds)]

    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(run, range(THREADS)))


def message_of(kind, function, *arguments):
    try:
        function(*arguments)
    except kind as error:
        return str(error)
    raise AssertionError(f"no {kind.__name__} was raised")


class Exporter:
    def __init__(self, array):
        self.array, self.dtype = array, array.dtype

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)


@race
def calls_overlap(module):
    together(lambda thread, step: module.meet(THREADS))


@race
def arrays(module):
    shared = np.array([7])

    def work(thread, step):
        x, y = np.array([thread]), np.zeros(step % 5 + 1)
        references = sys.getrefcount(x)
        for _ in range(100):
            assert module.combine(x, y, shared) == thread * len(y) + 7
            assert module.same(x) is x
        assert sys.getrefcount(x) == references

    together(work, 100)


@race
def new_producers(module):
    kinds = [type("Kind", (Exporter if i % 2 else np.ndarray,), {}) for i in range(1000)]

    def work(thread, step):
        array, kind = np.array([thread + step]), kinds[step]
        assert module.first(kind(array) if step % 2 else array.view(kind)) == thread + step
        assert module.first(array.__dlpack__()) == thread + step
        if step % 250 == thread:
            gc.collect()  # which stops every thread

    together(work, len(kinds))


@race
def returned_tensors(module):
    def work(thread, step):
        array = np.array([step])
        with hotjit.use_stream(thread * 10_000, "cuda:0"):
            return module.plus_stream(Exporter(array) if step % 2 else array)

    for thread, results in enumerate(together(work, 1000)):
        assert [type(each) for each in results] == [np.ndarray, hotjit.Tensor] * 500
        values = [np.from_dlpack(each)[0] for each in results]
        assert values == [thread * 10_000 + step for step in range(1000)]


@race
def kept_tensors(module):
    class WithStorage(np.ndarray):
        def untyped_storage(self):
            return self.base

    def work(thread, step):
        return module.exchange(np.array([thread * 2000 + step]).view(WithStorage))

    returned = [each for results in together(work, 2000) for each in results] + [work(-1, 0)]
    assert sorted(each[0] for each in returned if each is not None) == list(range(THREADS * 2000))


@race
def containers_that_change(module):
    fields, items = {"left": np.array([1]), "right": np.array([2])}, [np.array([3.0])]

    def work(thread, step):
        if thread % 2:
            fields["left"], items[:] = np.array([1]), [np.array([3.0])] * (step % 50 + 1)
        else:
            assert (module.add_pair(fields), module.head(items)) == (3, 3)

    together(work, 5000)


@race
def templates(module):
    # Each module learns anew which instantiation a call needs.
    modules = [module] + [hotjit.load_inline(SOURCE) for _ in range(40)]
    kinds = [(np.float32, 2), (np.int64, 2), (np.int64, 3)]
    turn = threading.Barrier(THREADS)

    def work(thread, step):
        turn.wait()
        scale = modules[step].scale
        for i in range(thread, thread + 30):
            dtype, n = kinds[i % 3]
            x, keywords = np.array([i], dtype), {"N": n, "extra": 0} if i % 2 else {"N": n}
            assert scale(x, **keywords) == scale(Exporter(x), N=n) == i * n + x.itemsize
        return scale

    functions = together(work, len(modules))
    assert all(each == functions[0] for each in functions)


@race
def objects(module):
    counters = [each for results in together(lambda *_: module.make_counter()) for each in results]
    assert len({type(each) for each in counters}) == 1
    together(lambda thread, step: counters[step % THREADS].add(module.make_counter().add(2)), 2000)
    assert [each.add(0) for each in counters] == [4000] * THREADS


@race
def callbacks(module):
    def work(thread, step):
        assert module.on_two_threads(lambda n: n * thread, step) == (2 * step + 1) * thread

    together(work, 100)


@race
def callbacks_whose_call_is_ending(module):
    def work(thread, step):
        if thread % 2:
            return module.store(lambda x: int(x[0]), np.array([0]))
        try:
            assert module.call_stored(np.array([step])) == step
        except RuntimeError as error:
            return str(error)

    work(1, 0)
    errors = {each for results in together(work, 5000) for each in results} - {None}
    assert all("was called after that call had returned" in each for each in errors), errors


@race
def autotune(module):
    unseen, counts = uuid.uuid4().hex, np.zeros(THREADS, np.int64)
    tuned = hotjit.autotune(module.count, {"N": [1, 2]}, key=lambda arguments: unseen)
    together(lambda thread, step: tuned(counts, thread), 100)
    assert (counts.tolist(), len(tuned.trials)) == ([100] * THREADS, 2)


@race
def builds(module):
    # With a handler, each build relays its messages to it.
    logging.getLogger("hotjit").addHandler(logging.NullHandler())
    unseen = f"// {uuid.uuid4()}"

    def work(thread, step):
        number = thread if step % 2 else -1
        loaded = hotjit.load_inline(f"int f() {{ return {number}; }} {unseen}")
        assert loaded.f() == number
        return loaded.info

    infos = [each for results in together(work, 20) for each in results]
    assert len({info.key for info in infos}) == THREADS + 1


@race
def errors(module):
    def work(thread, step):
        number = thread * 1000 + step
        assert message_of(IndexError, module.fail, number) == f"number {number}"
        assert "'x'" in message_of(TypeError, module.first, number)
        if step == 0:
            source = f"int f() {{ return missing_{thread % 2}; }}"
            message = message_of(hotjit.CompileError, hotjit.load_inline, source)
            assert f"missing_{thread % 2}" in message

    together(work, 200)


@race
def threads_that_end(module):
    tensors = [np.ones([1] * rank, np.int64) for rank in range(9)]

    def allocated_after(rounds):
        for _ in range(rounds):
            together(lambda *_: [module.combine(x, x, x) for x in tensors])
        return module.allocated()

    before = allocated_after(5)
    # Each of these 400 threads has had over 2 kB of tensor objects.
    assert allocated_after(50) - before < 400_000


def call_for_ever(module):
    def loop():
        while True:
            module.scale(module.plus_stream(np.array([module.make_counter().add(1)])), N=2)
            hotjit.load_inline(SOURCE)

    logging.getLogger("hotjit").addHandler(logging.NullHandler())
    module.scale(np.array([1]), N=2)
    for _ in range(3):
        threading.Thread(target=loop, daemon=True).start()


@race
def fork_and_exit_amid_calls(module):
    module.make_counter().add(module.plus_stream(np.array([1]))[0])  # so that all is imported
    call_for_ever(module)
    warnings.simplefilter("ignore", DeprecationWarning)  # of forking with threads
    for n in range(20):
        if (child := os.fork()) == 0:
            again = hotjit.load_inline(SOURCE)
            os._exit(int(again.scale(np.array([again.make_counter().add(n)]), N=2)))
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 2 * n + 8


if __name__ == "__main__":
    faulthandler.enable()
    assert not sys._is_gil_enabled()
    RACES[sys.argv[1]](hotjit.load_inline(SOURCE))
    assert not sys._is_gil_enabled()
    print("finished")
