import hotjit
from support import training


def test_a_model_trains_under_torch_compile():
    training.assert_alike(*training.torch_losses(hotjit.load_inline(training.SOURCE), "cpu"))


def test_a_model_trains_under_jax_jit():
    training.assert_alike(*training.jax_losses(hotjit.load_inline(training.SOURCE)))


def test_the_source_that_a_gpu_trains_with_builds_and_shows_its_shapes():
    module = hotjit.load_inline(cuda_sources=training.SOURCE, arch="sm_90")
    assert module.info.kernels
    assert hotjit.torch.op(module.rms_backward)._schema.returns
