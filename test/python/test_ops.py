"""Each function gives what PyTorch's own operators do."""

import pytest
import torch
from python_setup import DEVICE, assert_near, assert_same_gradients, kukri
from torch.autograd import forward_ad
from torch.nn import functional

M, N, K = 10, 6, 12


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((M, K), (K, N)),
        ((K,), (K,)),
        ((K,), (2, K, N)),
        ((2, M, K), (K,)),
        ((2, 3, M, K), (K, N)),
        ((2, 1, M, K), (3, K, N)),
        ((M, 0), (0, N)),
        ((0, M, K), (K, N)),
    ],
)
def test_matmul_broadcasts_and_differentiates(randn, left, right):
    a, b = randn(*left, grad=True), randn(*right, grad=True)
    assert_same_gradients(kukri.matmul(a, b), a @ b, (a, b))


def test_only_what_no_view_describes_is_copied(randn, monkeypatch):
    copies = []
    clone = torch.Tensor.clone
    monkeypatch.setattr(torch.Tensor, "clone", lambda tensor, **how: copies.append(tensor) or clone(tensor, **how))
    big, b = randn(3, 2 * M, 2 * K), randn(N, K).T
    for a in (big[0, ::2, 1 : K + 1], big[:, :M, :K], big[0, :1, :K].expand(M, K)):
        assert_near(kukri.matmul(a, b), a @ b)
    assert not copies
    assert_near(kukri.matmul(big[0, :, ::2], b), big[0, :, ::2] @ b)
    assert len(copies) == 1


def test_lazy_conjugates_and_negations(randn):
    a, b = randn(K, M, dtype=torch.complex64, grad=True), randn(K, N, dtype=torch.complex64)
    assert_same_gradients(kukri.matmul(a.mH, b), a.mH @ b, (a,))
    negated = a.detach().T.conj().imag
    assert_near(kukri.matmul(negated, b.real), negated @ b.real)


def test_a_call_goes_on_without_the_workspace_that_it_cannot_have(randn, monkeypatch):
    a, b = randn(M, 4099), randn(4099, N)
    refusals = []
    new_empty = torch.Tensor.new_empty

    def allocate(tensor, size, dtype=None):
        if dtype != torch.uint8:
            return new_empty(tensor, size, dtype=dtype)
        refusals.append(size)
        raise torch.OutOfMemoryError

    monkeypatch.setattr(torch.Tensor, "new_empty", allocate)
    for calls in (1, 2):
        assert_near(kukri.matmul(a, b), a @ b)
        assert len(refusals) == calls


def test_autocast_and_pytorchs_tf32_switch(randn):
    a, b = randn(M, K), randn(N, K).T
    with torch.autocast(DEVICE, torch.bfloat16):
        ours, theirs = kukri.matmul(a, b), a @ b
    assert ours.dtype == theirs.dtype == torch.bfloat16
    assert_near(ours, theirs, 2**-7)
    assert not kukri._types.precision(torch.float32)
    torch.set_float32_matmul_precision("high")
    try:
        assert kukri._types.precision(torch.float32)
    finally:
        torch.set_float32_matmul_precision("highest")


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("relu", torch.relu),
        ("gelu", functional.gelu),
        ("gelu_tanh", lambda x: functional.gelu(x, approximate="tanh")),
        ("sigmoid", torch.sigmoid),
    ],
)
def test_linear_with_an_activation(randn, name, function):
    x, weight = randn(2, M, K, grad=True), randn(N, K, grad=True)
    assert_same_gradients(kukri.linear(x, weight, activation=name), function(x @ weight.T), (x, weight))


def test_a_gated_layer_with_everything_and_its_second_derivative(randn):
    leaves = x, both, biases, skip = [randn(*shape, grad=True) for shape in ((2, M, K), (2 * N, K), (2, N), (2, M, N))]
    gate, up = both.chunk(2)

    def layers():
        ours = kukri.linear(x, gate, biases[0], activation="gelu", up=up, up_bias=biases[1], residual=skip)
        return ours, functional.gelu(x @ gate.T + biases[0]) * (x @ up.T + biases[1]) + skip

    slopes = [torch.autograd.grad(y.square().sum(), x, create_graph=True)[0] for y in layers()]
    assert_same_gradients(*slopes, (x,))
    gate, up = both.chunk(2)
    assert_same_gradients(*layers(), leaves)


@pytest.fixture
def dirty_memory(monkeypatch):
    """New tensors hold what an allocator might have left in them."""
    new_empty = torch.Tensor.new_empty
    monkeypatch.setattr(torch.Tensor, "new_empty", lambda *what, **how: new_empty(*what, **how).fill_(7))


@pytest.mark.parametrize("ends", [[], [0], [4, 2], [3, 7]])
def test_rows_after_the_last_group_are_zeros(randn, ends, dirty_memory):
    offs = torch.tensor(ends, dtype=torch.int32, device=DEVICE)
    a, b, one = randn(M, K), randn(len(ends), N, K).mT, randn().fill_(1)
    plain = kukri.grouped_mm(a, b, offs)
    scaled = kukri.scaled_mm(a.to(torch.int8), b.to(torch.int8), one, one, randn(N), offs=offs)
    for result in (plain, scaled):
        assert result[: max(ends, default=0)].ne(0).all()
        assert result[max(ends, default=0) :].eq(0).all()


@pytest.mark.parametrize("along_m", [True, False])
def test_grouped_mm(randn, along_m, dirty_memory):
    """One group is empty, and the last ends before the matrix does."""
    spans = [slice(0, 3), slice(3, 3), slice(3, 8)]
    offs = torch.tensor([span.stop for span in spans], dtype=torch.int32, device=DEVICE)
    a = randn(M, K, grad=True)
    if along_m:
        b = randn(3, N, K, grad=True)
        ours = kukri.grouped_mm(a, b.mT, offs)
        theirs = torch.cat([*(a[span] @ matrix.T for span, matrix in zip(spans, b, strict=True)), a.new_zeros(2, N)])
    else:
        b = randn(K, N, grad=True)
        ours, theirs = kukri.grouped_mm(a, b, offs), torch.stack([a[:, span] @ b[span] for span in spans])
    assert_same_gradients(ours, theirs, (a, b))


@pytest.mark.parametrize(("rows", "columns"), [((), ()), ((M, 1), (1, 130)), ((M, 2), (2, 2))])
def test_scaled_mm(randn, rows, columns):
    a, b = randn(M, 200, dtype=torch.float8_e4m3fn), randn(130, 200, dtype=torch.float8_e4m3fn).T
    scale_a, scale_b = randn(*rows), randn(*columns)
    result = kukri.scaled_mm(a, b, scale_a, scale_b)
    if columns == (2, 2):
        scale_a = scale_a.repeat_interleave(128, 1)[:, :200]
        scale_b = scale_b.repeat_interleave(128, 0).repeat_interleave(128, 1)[:200, :130]
    assert_near(result, (a.float() * scale_a) @ (b.float() * scale_b), 2**-7)


def test_quantized_linear_from_saved_weights(randn):
    whole = torch.randint(16, (N, 256), dtype=torch.uint8, device=DEVICE)
    scales, zeros = randn(N, 2, dtype=torch.bfloat16), whole[:, :2]
    packed = kukri.pack_weight(whole[:, ::2] | whole[:, 1::2] << 4, scales, zeros)
    weight = ((whole.view(N, 2, 128).bfloat16() - zeros[..., None]) * scales[..., None]).flatten(1)
    # No view makes one matrix of these rows.
    x = randn(2, 5, 256, dtype=torch.bfloat16)[:, :3]
    loaded = kukri.PackedWeight.from_data(packed.data.clone())
    assert_near(kukri.quantized_linear(x, loaded), x.float() @ weight.float().T, 2**-7)
    with pytest.raises(ValueError, match="their header says"):
        kukri.PackedWeight.from_data(packed.data[:-1])
    with pytest.raises(ValueError, match="take 256 features"):
        kukri.quantized_linear(x[..., :128], loaded)


def test_fused_mm(randn):
    a, b, cap, mask = randn(2, M, K), randn(K, N), randn(), randn(2, 1, N)
    result = kukri.fused_mm(a, b, "column <= row ? cap * tanhf(x / cap) + mask : batch", {"cap": cap, "mask": mask})
    causal = torch.ones(M, N, dtype=torch.bool, device=DEVICE).tril()
    assert_near(result, torch.where(causal, cap * (a @ b / cap).tanh() + mask, torch.arange(2).to(a)[:, None, None]))
    with pytest.raises(RuntimeError, match="no_such_name"):
        kukri.fused_mm(a, b, "no_such_name")
    with pytest.raises(RuntimeError, match="no autograd formula"):
        kukri.fused_mm(a[:0].requires_grad_(), b, "x").sum().backward()


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x: kukri.matmul(x, x), ValueError, r"\(10, 12\) and \(10, 12\)"),
        (lambda x: kukri.matmul(x, x.T.half()), TypeError, "one type"),
        (lambda x: kukri.matmul(x.long(), x.T.long()), TypeError, "int64"),
        (lambda x: kukri.linear(x, x, x[0]), ValueError, "bias has shape"),
        (lambda x: kukri.linear(x, x, activation="swish"), ValueError, "swish"),
        (lambda x: kukri.linear(x, x, up=x[1:]), ValueError, "up must have"),
        (lambda x: kukri.grouped_mm(x, x.T, x[0].long()), TypeError, "int32"),
        (lambda x: kukri.scaled_mm(x, x.T, x[:, :3], x[:1]), ValueError, "scales of shapes"),
        (lambda x: kukri.fused_mm(x, x.T, "x + y", {"y": x}), ValueError, "does not broadcast"),
        (lambda x: kukri.fused_mm(x, x.T, "x\0 + 1"), ValueError, "NUL character in the expression"),
        (lambda x: kukri.fused_mm(x.requires_grad_(), x.T, "x\0"), ValueError, "NUL character in the expression"),
        (lambda x: kukri.fused_mm(x, x.T, "x", definitions="\0"), ValueError, "NUL character in the definitions"),
        (lambda x: kukri.fused_mm(x, x.T, "x + y", {"y\0z": x[0, 0]}), ValueError, "not an identifier"),
    ],
)
def test_bad_arguments(randn, call, error, words):
    with pytest.raises(error, match=words):
        call(randn(M, K))


@pytest.mark.parametrize("grad", [False, True])
def test_forward_mode_raises(randn, grad):
    a = randn(M, K, grad=grad)
    with forward_ad.dual_level(), pytest.raises(NotImplementedError, match="forward-mode"):
        kukri.matmul(forward_ad.make_dual(a, torch.ones_like(a)), a.T)


def test_tensors_elsewhere_are_refused(monkeypatch):
    monkeypatch.setattr(kukri._arguments, "DEVICE_TYPE", "cuda")
    with pytest.raises(ValueError, match="a is on cpu"):
        kukri.matmul(torch.ones(7, 7), torch.ones(7, 7))


@pytest.mark.skipif(DEVICE != "cpu", reason="it makes its context on the emulator")
def test_a_call_is_planned_again_in_another_context(randn):
    a, b = randn(M, K), randn(K, N)
    emulator = kukri._c_api.library
    assert_near(kukri.matmul(a, b), a @ b)
    emulator._ZN5kukri8emulator13enter_contextEi(2)
    try:
        assert_near(kukri.matmul(a, b), a @ b)
    finally:
        emulator.cudaSetDevice(0)
