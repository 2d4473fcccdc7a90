"""A linear layer with its loss."""

import math

import pytest
import torch
from python_setup import DEVICE, assert_near, assert_same_gradients, kukri, launches
from torch.nn import functional

V, K = 37, 12
REDUCTIONS = ["mean", "sum", "none"]


def some_labels(*shape):
    return torch.randint(-5, V, shape, device=DEVICE).clamp(min=-1)


def plain(x, weight, labels, bias=None, **how):
    losses = functional.cross_entropy(functional.linear(x, weight, bias).flatten(0, -2), labels.flatten(), **how)
    return losses.view(labels.shape) if losses.dim() else losses


@pytest.mark.parametrize("reduction", REDUCTIONS)
def test_the_loss_and_its_gradients(randn, reduction):
    leaves = x, weight, bias = randn(2, 150, K, grad=True), randn(V, K, grad=True), randn(V, grad=True)
    arguments = (x, weight, some_labels(2, 150), bias), {"ignore_index": -1, "reduction": reduction}
    with launches() as cold:
        ours, theirs = (f(*arguments[0], **arguments[1]) for f in (kukri.linear_cross_entropy, plain))
        assert_same_gradients(ours, theirs, leaves)
    assert max(len(tensors["d"]) for tensors in cold.tensors if "sum" in tensors) == 128
    with torch.no_grad(), launches() as cold:
        assert_near(kukri.linear_cross_entropy(*arguments[0], **arguments[1]), theirs)
    assert ["d" in tensors for tensors in cold.tensors] == [False]


def test_a_second_backward_pass_and_frozen_weights(randn):
    x, weight, labels = randn(9, K, grad=True), randn(V, K), some_labels(9)
    ours, theirs = (f(x, weight, labels, ignore_index=-1) for f in (kukri.linear_cross_entropy, plain))
    for factor in (3, 5):
        assert_near(*(torch.autograd.grad(factor * loss, x, retain_graph=True)[0] for loss in (ours, theirs)))
    with pytest.raises(NotImplementedError, match="no second derivative"):
        torch.autograd.grad(ours, x, create_graph=True)


@pytest.mark.parametrize("reduction", ["mean", "none"])
def test_it_compiles(randn, reduction):
    leaves = randn(9, K, grad=True), randn(V, K, grad=True)
    compiled, labels = torch.compile(kukri.linear_cross_entropy, fullgraph=True, backend="aot_eager"), some_labels(9)
    ours, theirs = (f(*leaves, labels, ignore_index=-1, reduction=reduction) for f in (compiled, plain))
    assert_same_gradients(ours, theirs, leaves)


def bf16(*shape):
    return torch.zeros(shape, dtype=torch.bfloat16, device=DEVICE)


def test_ignored_tokens():
    x, weight = bf16(4, 64), bf16(8, 64)
    x[:, 0], weight[:, 1] = torch.arange(1, 5), torch.arange(8)
    labels = torch.tensor([-100, 2, 5, -100], device=DEVICE)
    losses = kukri.linear_cross_entropy(x.requires_grad_(), weight.requires_grad_(), labels, reduction="none")
    assert losses.tolist() == pytest.approx([0, 2.079442, 2.079442, 0], abs=1e-5)
    losses.backward(torch.arange(4.0, device=DEVICE))
    assert x.grad[:, 1].tolist() == [0, 1.5, -3, 0]
    assert weight.grad[:, 0].tolist() == [1, 1, -1, 1, 1, -5, 1, 1]
    assert (x.grad.count_nonzero(), weight.grad.count_nonzero()) == (2, 8)


@pytest.mark.parametrize("grad", [False, True])
def test_a_label_past_the_vocabulary_gives_nan(grad):
    x, weight, labels = bf16(3, 64), bf16(130, 64).requires_grad_(grad), torch.tensor([129, 130, 255], device=DEVICE)
    losses = kukri.linear_cross_entropy(x, weight, labels, reduction="none")
    assert losses.tolist() == pytest.approx([4.867534, math.nan, math.nan], abs=1e-5, nan_ok=True)
    total = kukri.linear_cross_entropy(x, weight, labels)
    assert total.isnan()
    assert not grad or torch.autograd.grad(total, weight)[0].isnan().all()


@pytest.mark.parametrize("tokens", [4, 0])
@pytest.mark.parametrize("reduction", REDUCTIONS)
def test_no_token_counts(reduction, tokens):
    leaves = (bf16(tokens, 64) + 1).requires_grad_(), (bf16(130, 64) + 1).requires_grad_()
    loss = kukri.linear_cross_entropy(*leaves, torch.full((tokens,), -100, device=DEVICE), reduction=reduction)
    assert loss.isnan() if reduction == "mean" else not loss.any()
    assert not any(grad.any() for grad in torch.autograd.grad(loss.sum(), leaves))


@pytest.mark.parametrize("logit_bytes", [1 << 30, 1])
def test_bfloat16_is_about_as_exact_as_pytorch_even_for_confident_tokens(randn, monkeypatch, logit_bytes):
    monkeypatch.setattr(kukri._logit_gradients, "_MOST_LOGIT_BYTES", logit_bytes)
    weight, labels = randn(V, 64, dtype=torch.bfloat16), some_labels(800).abs()
    x = (weight[labels] / 6 + randn(800, 64) / 64).bfloat16()

    def gradients(function, dtype):
        leaves = [tensor.to(dtype).detach().requires_grad_() for tensor in (x, weight)]
        return torch.autograd.grad(function(*leaves, labels) / 3, leaves)

    def widening(x, weight, labels):
        return functional.cross_entropy((x @ weight.T).float(), labels)

    results = (
        gradients(kukri.linear_cross_entropy, x.dtype),
        gradients(widening, x.dtype),
        gradients(plain, torch.float64),
    )
    for ours, theirs, exact in zip(*results, strict=True):
        # Each part of the tokens rounds the weight's gradient once more.
        assert (ours - exact).norm() < 2 * (theirs - exact).norm()


@pytest.mark.parametrize("gap", [30, 54, 60, 100, 3000])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32])
def test_a_label_may_lie_any_distance_below_the_largest_logit(randn, dtype, gap):
    x, weight, labels = randn(200, 16, dtype=dtype), randn(V, 16, dtype=dtype), some_labels(200).clamp(max=V - 2)
    x[:, 0], weight[:, 0], labels[5] = 0, 0, -1
    x[5], x[150], labels[150] = 0, 0, 3
    x[5, 0], x[150, 0], weight[-1, 0] = 4, 1, gap
    results = []
    for function, leaves in ((kukri.linear_cross_entropy, (x, weight)), (plain, (x.double(), weight.double()))):
        loss = function(*(leaf.requires_grad_() for leaf in leaves), labels, ignore_index=-1)
        grad_x, grad_weight = torch.autograd.grad(loss, leaves)
        results.append([loss, grad_x[:, :1], grad_x[:, 1:], grad_weight])
    for ours, theirs in zip(*results, strict=True):
        assert_near(ours, theirs, 2**-7 if dtype == torch.bfloat16 and ours.dim() else 1e-5)


def test_the_gradient_of_the_loss_is_not_rounded_to_bfloat16(randn):
    x, weight = randn(9, 64, dtype=torch.bfloat16, grad=True), randn(V, 64, dtype=torch.bfloat16, grad=True)
    labels = some_labels(9).abs()
    whole, third = (
        torch.autograd.grad(kukri.linear_cross_entropy(x, weight, labels) * factor, (x, weight))
        for factor in (1, 1 / 3)
    )
    for full, part in zip(whole, third, strict=True):
        assert torch.equal(part, (full.float() * (1 / 3)).bfloat16())


def test_float16_gradients_wait_for_the_loss_to_be_scaled(randn):
    x, weight, labels = randn(300, 16) / 4096, randn(V, 16) / 4096, some_labels(300).abs()
    grads = []
    for function, dtype in ((kukri.linear_cross_entropy, torch.float16), (plain, torch.float64)):
        leaf = x.half().to(dtype).requires_grad_()
        grads += torch.autograd.grad(function(leaf, weight.half().to(dtype), labels) * 65536, leaf)
    assert_near(*grads, 2**-9)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"reduction": "batchmean"}, "batchmean"),
        ({"target": torch.zeros(3)}, "int64"),
        ({"bias": torch.zeros(2)}, "bias"),
    ],
)
def test_bad_arguments(randn, change, words):
    with pytest.raises(ValueError, match=words):
        kukri.linear_cross_entropy(**{"x": randn(3, K), "weight": randn(V, K), "target": some_labels(3)} | change)
