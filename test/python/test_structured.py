"""Symmetric products, sparse layers and lists of products."""

import io

import pytest
import torch
from python_setup import DEVICE, assert_near, assert_same_gradients, kukri


def mirrored(x):
    return x.tril() + x.tril(-1).mT


def test_a_gram_matrix_is_exactly_symmetric(randn):
    x = randn(2, 150, 40, grad=True)
    gram = kukri.symmetric_mm(x)
    assert torch.equal(gram, gram.mT)
    assert_same_gradients(gram, x @ x.mT, [x])


def test_only_the_lower_triangle_counts(randn):
    a, b, add = randn(2, 30, 9, grad=True), randn(30, 9, grad=True), randn(2, 30, 30, grad=True)
    ours = kukri.symmetric_mm(a, b.T, add=add, alpha=2, beta=-3)
    assert_same_gradients(ours, mirrored(2 * a @ b.T - 3 * add), [a, b, add])


def test_a_symmetric_product_compiles_and_is_square(randn):
    x = randn(20, 8)
    assert_near(torch.compile(kukri.symmetric_mm, fullgraph=True, backend="aot_eager")(x), x @ x.T)
    assert kukri.symmetric_mm(x[:, :0]).eq(0).all()
    with pytest.raises(ValueError, match="a symmetric one is square"):
        kukri.symmetric_mm(x, x.T[:, :5])


def pruned(weight):
    groups = weight.float().unflatten(-1, (-1, 4))
    order = groups.abs().sort(descending=True, stable=True).indices
    return groups.scatter(-1, order[..., 2:], 0).flatten(-2).to(weight.dtype)


def test_a_sparse_layer_has_gradients_and_can_be_saved(randn):
    dense = torch.nn.Linear(72, 24).to(DEVICE, torch.bfloat16)
    layer = kukri.SparseLinear(dense, prune=True)
    weight = pruned(dense.weight.detach())
    x = randn(3, 5, 72, dtype=torch.bfloat16, grad=True)
    y = layer(x)
    assert_near(y, torch.nn.functional.linear(x.float(), weight.float(), dense.bias.float()), 1e-2)
    assert_near(torch.autograd.grad(y.sum(), x)[0], weight.float().sum(0).expand_as(x), 1e-2)

    file = io.BytesIO()
    torch.save(layer.state_dict(), file)
    file.seek(0)
    other = kukri.SparseLinear(torch.nn.Linear(72, 24).to(DEVICE, torch.bfloat16), prune=True)
    other.load_state_dict(torch.load(file))
    assert torch.equal(other(x), y)


def test_what_is_not_2_of_4_is_refused_by_its_place(randn):
    weight = pruned(randn(40, 64, dtype=torch.bfloat16))
    assert torch.equal(kukri.compress_weight(weight).data, kukri.compress_weight(weight, prune=True).data)
    weight[37, 20:23] = 1
    with pytest.raises(ValueError, match=r"37.*20.*23"):
        kukri.compress_weight(weight)
    with pytest.raises(TypeError, match="float16 or bfloat16"):
        kukri.compress_weight(weight.float())


def test_products_of_different_sizes(randn):
    a = [randn(m, k, grad=True) for m, k in [(5, 70), (0, 3), (90, 1), (4, 0)]]
    b = [randn(x.shape[1], n, grad=True) for x, n in zip(a, [9, 2, 33, 6], strict=True)]
    ours, theirs = kukri.matmul_each(a, b), [x @ y for x, y in zip(a, b, strict=True)]
    assert [x.shape for x in ours] == [x.shape for x in theirs]
    assert_same_gradients(*(torch.cat([x.flatten() for x in each]) for each in (ours, theirs)), a + b)
    assert kukri.matmul_each([], []) == []
    with pytest.raises(ValueError, match="a has 4 matrices, but b has 3"):
        kukri.matmul_each(a, b[:3])
    with pytest.raises(ValueError, match=r"\(5, 70\)"):
        kukri.matmul_each(a[:1], b[1:2])
