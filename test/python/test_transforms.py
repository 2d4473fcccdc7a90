"""torch.func, batched gradients and second derivatives give what they do for PyTorch's own operators."""

import pytest
import torch
from python_setup import DEVICE, assert_near, assert_same_gradients, kukri
from torch import func
from torch.nn import functional

M, N, K = 4, 6, 12


def by_groups(x, weights):
    return torch.cat([x[:1] @ weights[0].T, x[1:] @ weights[1].T])


def ends():
    return torch.tensor([1, M], dtype=torch.int32, device=DEVICE)


def labels():
    return torch.tensor([0, 5, -100, 2], device=DEVICE)


# Ours and PyTorch's, of an input and two matrices.
PAIRS = {
    "matmul": (lambda x, w: kukri.matmul(x, w.mT), lambda x, w: x @ w.mT),
    "linear": (lambda x, w: kukri.linear(x, w[0], w[1, :, 0]), lambda x, w: functional.linear(x, w[0], w[1, :, 0])),
    "folded": (lambda x, w: kukri.matmul(x.view(2, 2, K), w[0].T), lambda x, w: x.view(2, 2, K) @ w[0].T),
    "3-d": (lambda x, w: kukri.linear(x.view(2, 2, K), w[0]), lambda x, w: x.view(2, 2, K) @ w[0].T),
    "silu": (lambda x, w: kukri.linear(x, w[0], activation="silu"), lambda x, w: functional.silu(x @ w[0].T)),
    "swiglu": (
        lambda x, w: kukri.linear(x, w[0], up=w[1], activation="silu"),
        lambda x, w: functional.silu(x @ w[0].T) * (x @ w[1].T),
    ),
    "groups": (lambda x, w: kukri.grouped_mm(x, w.mT, ends()), by_groups),
    "groups with silu": (
        lambda x, w: kukri.grouped_mm(x, w.mT, ends(), activation="silu"),
        lambda x, w: functional.silu(by_groups(x, w)),
    ),
    "cross-entropy": (
        lambda x, w: kukri.linear_cross_entropy(x, w[0], labels()),
        lambda x, w: functional.cross_entropy(x @ w[0].T, labels()),
    ),
}


def batched_gradients(function):
    def run(*inputs):
        leaves = [tensor.clone().requires_grad_() for tensor in inputs]
        y = function(*leaves)
        vectors = torch.arange(2.0 * y.numel(), device=DEVICE).view(2, *y.shape).cos()
        return torch.autograd.grad(y, leaves, vectors, is_grads_batched=True)

    return run


TRANSFORMS = {
    "grad": lambda f: func.grad(lambda *inputs: f(*inputs).square().sum(), (0, 1)),
    "jacrev": lambda f: func.jacrev(f, (0, 1)),
    "grad of each sample": lambda f: lambda x, w: [
        func.vmap(func.grad(lambda w, x: f(x, w).square().sum()), (None, 1))(w, torch.stack([x, x.cos()], 1))
    ],
    "ensemble": lambda f: lambda x, w: [func.vmap(f, (None, 0))(x, torch.stack([w, w.cos()]))],
    "is_grads_batched": batched_gradients,
}


@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize("name", PAIRS)
def test_a_transform(randn, name, transform):
    x, weights = randn(M, K), randn(2, N, K)
    for ours, theirs in zip(*(TRANSFORMS[transform](f)(x, weights) for f in PAIRS[name]), strict=True):
        assert_near(ours, theirs)


@pytest.mark.parametrize("name", [name for name in PAIRS if name != "cross-entropy"])
def test_a_second_derivative(randn, name):
    leaves = randn(M, K, grad=True), randn(2, N, K, grad=True)
    slopes = [torch.autograd.grad(f(*leaves).square().sum(), leaves[0], create_graph=True)[0] for f in PAIRS[name]]
    assert_same_gradients(*slopes, leaves)


@pytest.mark.parametrize("name", ["swiglu", "groups with silu", "cross-entropy"])
def test_a_backward_pass_through_vmap(randn, name):
    """Within it, no tensor seems to need a gradient."""
    leaves = randn(2, M, K, grad=True), randn(2, N, K, grad=True)
    assert_same_gradients(*(func.vmap(f, (0, None))(*leaves) for f in PAIRS[name]), leaves)
