"""A warm call skips Python and the dispatcher, and still sees whatever has changed since the last one."""

import pytest
import torch
from python_setup import DEVICE, assert_near, assert_same_gradients, kukri, launches
from torch.nn import functional
from torch.overrides import TorchFunctionMode
from torch.utils.flop_counter import FlopCounterMode

M, N, K = 10, 6, 12


def test_a_warm_layer_and_its_backward_pass_plan_nothing(randn):
    def step():
        leaves = x, weight, bias = randn(2, M, K, grad=True), randn(N, K, grad=True), randn(N, grad=True)
        assert_same_gradients(kukri.linear(x, weight, bias), functional.linear(x, weight, bias), leaves)

    with launches() as cold:
        step()
        assert len(cold) == 3
        step()
        assert len(cold) == 3


def test_arguments_at_one_address_are_told_apart_later(randn):
    a, b = randn(K, K), randn(K, K)
    for left, right in ((a, a), (a, b), (b, a), (b, b)):
        assert_near(kukri.matmul(left, right), left @ right)


def test_views_into_one_tensor(randn):
    for whole in (randn(2, K, 2 * K), randn(2, K, 2 * K)):
        for a, b in (
            whole[0].chunk(2, 1),
            (whole[0, :, :K], whole[1, :, K:]),
            (whole[1, :, 1 : K + 1], whole[0, :, :K]),
        ):
            assert_near(kukri.matmul(a, b), a @ b)


def test_a_warm_call_follows_the_tf32_switch(randn):
    a, b = torch.full((128, 64), 1 + 2**-14, device=DEVICE), randn(128, 64).fill_(1).T
    try:
        for precision in ("highest", "high", "highest", "high"):
            torch.set_float32_matmul_precision(precision)
            assert kukri.matmul(a, b).eq(64).all() == (precision == "high")
    finally:
        torch.set_float32_matmul_precision("highest")


def test_results_are_inference_tensors_only_in_inference_mode(randn):
    a, b = randn(M, K), randn(K, N)
    for mode in (False, True, True, False):
        with torch.inference_mode(mode):
            assert kukri.matmul(a, b).is_inference() == mode


def test_a_default_device_keeps_the_shortcut_and_other_modes_see_the_op(randn):
    class Recorder(TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            seen.append(function)
            return function(*args, **kwargs or {})

    a, b, seen = randn(M, K), randn(K, N), []
    kukri.matmul(a, b)
    with launches(forget=False) as cold, torch.device(DEVICE):
        assert_near(kukri.matmul(a, b), a @ b)
    assert not cold
    with Recorder():
        kukri.matmul(a, b)
    assert torch.ops.kukri.matmul.default in seen


def test_the_profiler_names_the_op_and_its_kernel_does_not_start_early(randn):
    x, weight = randn(M, K), randn(N, K)
    with launches() as cold:
        kukri.linear(x, weight)
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
            kukri.linear(x, weight)
    assert [places.args.no_early_start for places in cold] == [0, 1]
    assert "kukri::linear" in {event.name for event in profile.events()}


def test_flops_are_counted_as_pytorch_counts_its_own(randn):
    def count(function):
        with FlopCounterMode(display=False) as counter:
            function().sum().backward()
        return counter.get_total_flops()

    x, gate, up = randn(2, M, K, grad=True), randn(N, K, grad=True), randn(N, K, grad=True)
    labels = torch.zeros(2, M, dtype=torch.long, device=DEVICE)
    experts, ends = randn(2, N, K, grad=True), torch.tensor([4, M], dtype=torch.int32, device=DEVICE)
    assert count(lambda: kukri.matmul(x, gate.T)) == count(lambda: x @ gate.T) == 12 * M * N * K
    assert count(lambda: kukri.linear(x, gate, up=up, activation="gelu")) == 24 * M * N * K
    assert count(lambda: kukri.grouped_mm(x[0], experts.mT, ends)) == 6 * M * N * K
    assert count(lambda: kukri.linear_cross_entropy(x, gate, labels)) == 12 * M * N * K


def test_rows_that_do_not_merge_are_folded_if_a_batch_would_waste_its_tiles(randn):
    for shape, columns, rows in (((4, 40, K), 32, 160), ((128, 2, K), 32, 128), ((4, 40, K), N, 4)):
        x, weight = randn(*shape).transpose(0, 1), randn(columns, K)
        with launches() as cold:
            assert_near(kukri.linear(x, weight), x @ weight.T)
        assert [tensors["a"].shape[-2] for tensors in cold.tensors] == [rows]


@pytest.mark.parametrize(
    ("left", "right"), [((2, 3, M, K), (3, K, N)), ((3, 2, M, K), (2, K, N)), ((3, 1, M, K), (2, K, N))]
)
def test_a_broadcast_operand_is_not_copied(randn, monkeypatch, left, right):
    monkeypatch.setattr(kukri._batches, "_BYTES_PER_LAUNCH", 0)
    a, b = randn(*left), randn(*right)
    with launches() as cold:
        assert_near(kukri.matmul(a, b), a @ b)
    storages = {tensors[name].untyped_storage().data_ptr() for tensors in cold.tensors for name in "ab"}
    assert (len(cold), storages) == (2, {a.data_ptr(), b.data_ptr()})


def test_an_odd_gradient_is_repacked_once(randn):
    x, weight = randn(16, 16, dtype=torch.bfloat16, grad=True), randn(75, 16, dtype=torch.bfloat16, grad=True)
    grad = randn(16, 75, dtype=torch.bfloat16)
    for y in (kukri.linear(x, weight), kukri.matmul(x, weight.T)):
        with launches() as cold:
            grads = torch.autograd.grad(y, (x, weight), grad)
        assert len({tensors["a"].data_ptr() for tensors in cold.tensors}) == 1
        assert {max(tensors["a"].stride()) for tensors in cold.tensors} == {80}
        assert_near(grads[0], grad.float() @ weight.float(), 2**-7)
        assert_near(grads[1], grad.float().T @ x.float(), 2**-7)


def test_gradients_have_the_layout_of_their_tensors(randn):
    for turn in (lambda t: t, lambda t: t.T.contiguous().T):
        x, weight = turn(randn(M, K)).requires_grad_(), turn(randn(N, K)).requires_grad_()
        assert torch.autograd.grad(kukri.linear(x, weight).sum(), weight)[0].stride() == weight.stride()
        grads = torch.autograd.grad(kukri.matmul(x, weight.T), (x, weight), randn(M, N))
        assert [grad.stride() for grad in grads] == [x.stride(), weight.stride()]


@pytest.mark.skipif(DEVICE != "cuda", reason="autocast shows its cache only on a GPU")
def test_autocast_casts_a_weight_once(randn):
    x, weight = randn(8, 1024, grad=True), randn(1024, 1024, grad=True)
    before = torch.cuda.memory_allocated()
    with torch.autocast("cuda", torch.bfloat16):
        results = [kukri.linear(x, weight) for _ in range(8)]
        assert torch.cuda.memory_allocated() - before < weight.nbytes
    sum(results).sum().backward()
    assert_near(weight.grad, 8 * x.sum(0).expand(1024, -1), 2**-5)


class TestOut:
    def test_each_function_writes_to_it(self, randn):
        a, b, bias, ends = randn(M, K), randn(2, N, K).mT, randn(2, N), torch.tensor([4, M]).to(DEVICE, torch.int32)
        calls = (
            lambda **out: kukri.matmul(a, b[0], **out),
            lambda **out: kukri.linear(a, b[0].T, bias[0], **out),
            lambda **out: kukri.grouped_mm(a, b, ends, **out),
            lambda **out: kukri.grouped_mm(a, b, ends, bias, **out),
        )
        for call in calls:
            for out in (randn(M, N), randn(M, N), randn(M, N + 3)[:, 1 : N + 1], randn(M, 2 * N)[:, ::2]):
                version = out._version
                assert call(out=out) is out
                assert out._version > version
                assert_near(out, call())

    def test_vectors(self, randn):
        a, x, out = randn(M, K), randn(K), randn(M)
        assert kukri.matmul(a, x, out=out) is out
        assert_near(out, a @ x)
        with torch.inference_mode():
            skip = randn(M)
            expected = a @ x + skip
            assert_near(kukri.linear(x, a, residual=skip, out=skip), expected)

    @pytest.mark.parametrize("compiled", [False, True])
    def test_accumulation_into_a_float32_gradient(self, randn, compiled):
        grad, x = randn(16, 8, dtype=torch.bfloat16), randn(16, 24, dtype=torch.bfloat16)
        total = torch.full((8, 24), 1000.0, device=DEVICE)

        def step():
            kukri.matmul(grad.T, x, out=total, accumulate=True)

        for _ in range(3):
            (torch.compile(step, backend="aot_eager", fullgraph=True) if compiled else step)()
        assert_near(total, 1000 + 3 * grad.float().T @ x.float(), 1e-6)

    def test_what_is_refused_leaves_it_alone(self, randn):
        a, out = randn(K, K), randn(K, K)
        kept = out.clone()
        for call, error, words in (
            (lambda: kukri.matmul(a[1:], a, out=out), ValueError, r"out is \(12, 12\)"),
            (lambda: kukri.matmul(out, a, out=out), ValueError, "overlap|shares"),
            (lambda: kukri.matmul(a.clone().requires_grad_(), a, out=out), RuntimeError, "no gradient"),
            (lambda: kukri.matmul(a, a, out=out[:1].expand(K, K)), ValueError, "overlaps itself"),
            (lambda: kukri.matmul(a, a, accumulate=True), ValueError, "out, which is not given"),
        ):
            with pytest.raises(error, match=words):
                call()
        assert torch.equal(out, kept)
