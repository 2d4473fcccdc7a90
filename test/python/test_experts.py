"""Layers of experts, and the steps that grouped_mm fuses."""

import pytest
import torch
from python_setup import DEVICE, assert_near, assert_same_gradients, kukri, launches
from torch.nn import functional

T, SLOTS, E, K, WIDTH = 9, 3, 4, 12, 8


def one_by_one(x, ids, weights, gate, down, up=None, gate_bias=None, up_bias=None, down_bias=None):
    y = 0
    for e in range(len(gate)):
        hidden = functional.silu(functional.linear(x, gate[e], None if gate_bias is None else gate_bias[e]))
        if up is not None:
            hidden = hidden * functional.linear(x, up[e], None if up_bias is None else up_bias[e])
        share = (weights * (ids == e)).sum(-1, keepdim=True)
        y = y + share * functional.linear(hidden, down[e], None if down_bias is None else down_bias[e])
    return y


def some_ids(*shape):
    """Expert 1 has no token, some slots are unused, and some tokens name an expert twice."""
    return torch.tensor([-1, 0, 2, 3, 3, E], device=DEVICE)[torch.randint(6, shape, device=DEVICE)]


@pytest.mark.parametrize("form", ["apart", "together", "ungated"])
def test_forward_and_backward(randn, form):
    x, weights, ids = randn(2, T, K, grad=True), randn(2, T, SLOTS, grad=True), some_ids(2, T, SLOTS)
    both, biases = randn(E, 2 * WIDTH, K, grad=True), randn(E, 2 * WIDTH, grad=True)
    down, down_bias = randn(E, K, WIDTH, grad=True), randn(E, K, grad=True)

    def parts():
        (gate, up), (gate_bias, up_bias) = both.chunk(2, 1), biases.chunk(2, 1)
        gating = {} if form == "ungated" else {"up": up, "up_bias": up_bias}
        return {"gate": gate, "gate_bias": gate_bias, "down": down, "down_bias": down_bias, **gating}

    for _ in ("cold", "warm"):
        given = {"gate": both, "gate_bias": biases, "down": down, "down_bias": down_bias}
        ours = kukri.moe(x, ids, weights, **given if form == "together" else parts())
        theirs = one_by_one(x, ids, weights, **parts())
        assert_same_gradients(ours, theirs, (x, weights, both, biases, down, down_bias))


def test_a_warm_layer_plans_nothing_and_no_tokens_give_zero_gradients(randn):
    both, down = randn(E, 2 * WIDTH, K, grad=True), randn(E, K, WIDTH, grad=True)
    with launches() as cold:
        for _ in range(2):
            kukri.moe(randn(T, K), some_ids(T, SLOTS), randn(T, SLOTS), both, down)
            assert len(cold) == 2
    for tokens in (0, T):
        ids = torch.full((tokens, SLOTS), -1, device=DEVICE)
        y = kukri.moe(randn(tokens, K), ids, randn(tokens, SLOTS), both, down)
        assert y.shape == (tokens, K)
        assert not any(t.any() for t in (y, *torch.autograd.grad(y.sum(), (both, down))))


def test_it_compiles_with_its_backward_pass(randn):
    leaves = x, weights, both, down = [
        randn(*shape, grad=True) for shape in ((T, K), (T, SLOTS), (E, 2 * WIDTH, K), (E, K, WIDTH))
    ]
    ids = some_ids(T, SLOTS)
    compiled = torch.compile(kukri.moe, fullgraph=True, dynamic=True, backend="aot_eager")
    assert_same_gradients(compiled(x, ids, weights, both, down), kukri.moe(x, ids, weights, both, down), leaves)


@pytest.mark.parametrize(
    ("ids", "weights", "expected"),
    [
        ([[0, -1], [-1, 3], [-1, -1], [2, 1]], [0.5, 0.25], [32, 128, 0, 512]),
        ([[1, 1, 2]] * 4, [0.5, 0.25, 0.125], [120, 240, 360, 480]),
        ([[1, 1, 2]] * 260, [0.5, 0.25, 0.125], [120, 240, 360, 480] * 65),
    ],
)
def test_unused_and_repeated_slots(ids, weights, expected):
    ids = torch.tensor(ids, dtype=torch.int32, device=DEVICE)
    x = (torch.arange(len(ids)) % 4 + 1)[:, None].repeat(1, 64).to(DEVICE, torch.bfloat16)
    gate = torch.arange(1, 5)[:, None, None].repeat(1, 64, 64).to(x)
    down = torch.eye(64).repeat(4, 1, 1).to(x)
    y = kukri.moe(x, ids, torch.tensor(weights, device=DEVICE).expand(ids.shape), gate, down, activation=None)
    assert y.tolist() == [[value] * 64 for value in expected]


@pytest.mark.parametrize(("ends", "expected"), [([0, 5, 5, 8], [0, 10, 0, 6]), ([0, 0, 0, 0], [0, 0, 0, 0])])
def test_the_weight_gradient_of_empty_experts(ends, expected):
    x, weights = torch.ones(8, K, device=DEVICE), torch.ones(4, WIDTH, K, device=DEVICE, requires_grad=True)
    (2 * kukri.grouped_mm(x, weights.mT, torch.tensor(ends, dtype=torch.int32, device=DEVICE))).sum().backward()
    assert [matrix.unique().tolist() for matrix in weights.grad] == [[value] for value in expected]


def test_grouped_mm_with_everything(randn):
    shapes = (T, K), (2, WIDTH, K), (2, WIDTH, K), (2, WIDTH), (2, WIDTH), (T, WIDTH)
    leaves = x, gate, up, bias, up_bias, skip = [randn(*shape, grad=True) for shape in shapes]
    ends = torch.tensor([3, 7], dtype=torch.int32, device=DEVICE)
    ours = kukri.grouped_mm(x, gate.mT, ends, bias, activation="silu", up=up.mT, up_bias=up_bias, residual=skip)
    parts = [
        functional.silu(x[rows] @ gate[e].T + bias[e]) * (x[rows] @ up[e].T + up_bias[e]) + skip[rows]
        for e, rows in enumerate((slice(0, 3), slice(3, 7)))
    ]
    assert_same_gradients(ours, torch.cat([*parts, x.new_zeros(2, WIDTH)]), leaves)


def four_bits(randn, n, k):
    values = torch.randint(256, (E, n, k // 2), dtype=torch.uint8, device=DEVICE)
    return kukri.pack_weight(values, randn(E, n, k // 32, dtype=torch.bfloat16) / 32, weight_type="e2m1", group_size=32)


def fp8_blocks(randn, n, k):
    return kukri.ScaledWeight(randn(E, n, k, dtype=torch.float8_e4m3fn), randn(E, -(-n // 128), -(-k // 128)) / 8)


def fp8_rows(randn, n, k):
    return kukri.ScaledWeight(randn(E, n, k, dtype=torch.float8_e4m3fn), randn(E, n, 1) / 8)


@pytest.mark.parametrize(("make", "tolerance"), [(four_bits, 2**-6), (fp8_blocks, 0.1), (fp8_rows, 0.1)])
def test_quantised_experts(randn, make, tolerance):
    x, weights, ids = randn(T, 160, dtype=torch.bfloat16), randn(T, SLOTS), some_ids(T, SLOTS)
    matrices = make(randn, 192, 160), make(randn, 160, 192), make(randn, 192, 160)
    biases = {"gate_bias": randn(E, 192), "up_bias": randn(E, 192), "down_bias": randn(E, 160)}
    dense = [matrix.dense().float() for matrix in matrices]
    wide = x.float().requires_grad_()
    expected = one_by_one(wide, ids, weights, *dense, **biases)
    assert_near(kukri.moe(x, ids, weights, *matrices, **biases), expected, tolerance)
    if make is four_bits:
        y = kukri.moe(x.requires_grad_(), ids, weights, *matrices, **biases)
        assert_near(*(torch.autograd.grad(z.sum(), leaf)[0] for z, leaf in ((y, x), (expected, wide))), 2**-5)


@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        (lambda given: {"ids": given["ids"][1:]}, ValueError, "row of slots"),
        (lambda given: {"ids": given["weights"]}, TypeError, "integers and floats"),
        (lambda given: {"gate": given["gate"][0]}, ValueError, "a matrix for each expert"),
        (lambda given: {"down": given["down"][..., 1:]}, ValueError, "but down takes 4 x 7"),
        (lambda given: {"x": given["x"][:, 1:]}, ValueError, "cannot be multiplied"),
        (lambda given: {"down_bias": given["x"][0]}, ValueError, r"must be \(4, 12\)"),
    ],
)
def test_bad_arguments(randn, change, error, words):
    given = {"x": randn(T, K), "ids": some_ids(T, SLOTS), "weights": randn(T, SLOTS)}
    given |= {"gate": randn(E, 2 * WIDTH, K), "down": randn(E, K, WIDTH)}
    with pytest.raises(error, match=words):
        kukri.moe(**given | change(given))
