"""One measurement, in a process of its own. It prints a JSON list of seconds."""

import json
import sys
import time
import timeit

import workloads


def loads(loader: str, language: str, *sources: str) -> list[float]:
    load = workloads.loader(loader)
    seconds = []
    for source in sources:
        start = time.perf_counter()
        load(language, source, ["add_one"])
        seconds.append(time.perf_counter() - start)
    return seconds


def calls(loader: str, arguments: str) -> list[float]:
    if arguments == "torch":
        import torch

        a, b = torch.ones(8), torch.ones(8)
    elif arguments == "numpy":
        import numpy as np

        a, b = np.ones(8, np.float32), np.ones(8, np.float32)
    else:
        a, b = 1, 2
    module = workloads.loader(loader)("cpp", workloads.CALLED, ["take_tensors", "add"])
    function = module.add if arguments == "int" else module.take_tensors
    count = 100_000
    timer = timeit.Timer("function(a, b)", globals={"function": function, "a": a, "b": b})
    return [total / count for total in timer.repeat(9, count)]


if __name__ == "__main__":
    print(json.dumps({"loads": loads, "calls": calls}[sys.argv[1]](*sys.argv[2:])))
