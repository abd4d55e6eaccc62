import hotjit
import hotjit.torch
import pytest
import torch
from hotjit._operators import torch_operator


@pytest.fixture(autouse=True, scope="session")
def _private_inductor_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path_factory.mktemp("inductor")))
        patch.setenv("TORCHINDUCTOR_COMPILE_THREADS", "1")
        yield


@pytest.fixture(params=["shim", "python"])
def load(request, monkeypatch):
    """Loads a source whose torch operators go through the shim, or as if torch had none."""
    if request.param == "python":
        monkeypatch.setattr(torch_operator, "has_shim", lambda: False)
    torch.compiler.reset()
    return lambda source, **options: hotjit.load_inline(f"{source}// {request.param}", **options)
