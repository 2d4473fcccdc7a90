"""Convolutions, beside PyTorch's own in float64."""

import pytest
import torch
from python_setup import DEVICE, assert_near, assert_same_gradients, kukri, launches
from torch.nn import functional
from torch.utils.flop_counter import FlopCounterMode


def exactly(name, *tensors, **how):
    return getattr(functional, name)(*(tensor.double() for tensor in tensors), **how).float()


@pytest.mark.parametrize(
    ("name", "x", "weight", "how"),
    [
        ("conv2d", (2, 3, 9, 8), (5, 3, 3, 3), {"stride": 2, "padding": 1}),
        ("conv2d", (2, 6, 9, 8), (4, 3, 2, 3), {"dilation": (3, 2), "groups": 2, "padding": [2]}),
        ("conv2d", (1, 5, 6, 6), (5, 1, 3, 3), {"groups": 5, "stride": (1, 2), "padding": "valid"}),
        ("conv2d", (3, 7, 6), (2, 3, 4, 3), {"padding": "same"}),
        ("conv2d", (0, 3, 5, 5), (4, 3, 3, 3), {}),
        ("conv_transpose2d", (2, 4, 5, 4), (4, 3, 3, 2), {"stride": 2, "padding": (1, 0), "output_padding": (1, 0)}),
        ("conv_transpose2d", (1, 4, 3, 3), (4, 3, 2, 2), {"dilation": 3, "output_padding": 2, "groups": 2}),
        ("conv1d", (2, 3, 20), (5, 3, 4), {"stride": 3, "padding": 2}),
        ("conv_transpose3d", (1, 3, 2, 3, 4), (3, 2, 2, 1, 3), {"stride": (2, 1, 2)}),
    ],
)
@pytest.mark.filterwarnings("ignore:Using padding='same'")
def test_results_and_gradients(randn, name, x, weight, how):
    leaves = randn(*x, grad=True), randn(*weight, grad=True)
    assert_same_gradients(getattr(kukri, name)(*leaves, **how), exactly(name, *leaves, **how), leaves)


def test_each_side_has_its_own_padding(randn):
    x, weight = randn(1, 3, 6, 7), randn(5, 3, 4, 3)
    expected = exactly("conv2d", functional.pad(x, (2, 0, 1, 2)), weight, stride=(2, 1))
    assert_near(kukri.conv2d(x, weight, stride=(2, 1), padding=[(1, 2), (2, 0)]), expected)


def test_the_result_has_the_format_of_the_input_and_channels_last_is_not_copied(randn):
    x, weight = randn(2, 3, 6, 7), randn(5, 3, 3, 3)
    first = kukri.conv2d(x, weight)
    wide = torch.cat([x, x], 1).to(memory_format=torch.channels_last)
    weight = weight.to(memory_format=torch.channels_last)
    with launches() as seen:
        last, again = (kukri.conv2d(wide[:, 3:], weight) for _ in "ab")
    assert [(t["a"].data_ptr(), t["b"].data_ptr()) for t in seen.tensors] == [
        (wide[:, 3:].data_ptr(), weight.data_ptr())
    ]
    assert first.is_contiguous()
    assert last.is_contiguous(memory_format=torch.channels_last)
    assert torch.equal(first, last)
    assert torch.equal(first, again)


def test_autograd_records_one_step_even_if_the_result_is_changed_in_place(randn):
    leaves = x, weight = [randn(*shape).movedim(-1, 1).requires_grad_() for shape in [(2, 6, 7, 3), (5, 3, 3, 3)]]
    y = kukri.conv2d(x, weight).relu_()
    ((convolution, _),) = y.grad_fn.next_functions
    assert [step.variable.data_ptr() for step, _ in convolution.next_functions] == [x.data_ptr(), weight.data_ptr()]
    assert_same_gradients(y, exactly("conv2d", x, weight).relu(), leaves)


@pytest.mark.parametrize(("channels", "filters"), [(3, 5), (1, 1)])
def test_compilers_are_told_the_strides_of_the_results(randn, channels, filters):
    x, weight = randn(2, channels, 6, 7, grad=True), randn(filters, channels, 3, 3, grad=True)
    forward = x, weight, 1, [4, 5], [1, 1, 1, 1, 0, 0, 0, 0], 1, None, None, None, 1, True
    torch.library.opcheck(torch.ops.kukri.convolution.default, forward)


def block(conv, x, weight, bias, shortcut, residual):
    if conv is kukri.conv2d:
        return conv(x, weight, bias, 2, 1, shortcut=shortcut, activation="silu", residual=residual)
    return functional.silu(exactly("conv2d", x, weight, bias, stride=2, padding=1) + shortcut) + residual


@pytest.fixture
def leaves(randn):
    return [randn(*shape, grad=True) for shape in [(2, 3, 7, 8), (5, 3, 3, 3), (5,), (2, 5, 4, 4), (2, 5, 4, 4)]]


def test_the_fused_steps_have_two_derivatives(leaves):
    assert_same_gradients(block(kukri.conv2d, *leaves), block(None, *leaves), leaves)

    def penalty(conv):
        firsts = torch.autograd.grad(block(conv, *leaves).square().sum(), leaves, create_graph=True)
        return sum(first.square().sum() for first in firsts)

    assert_same_gradients(penalty(kukri.conv2d), penalty(None), leaves)


def test_it_compiles_for_any_size(leaves, randn):
    compiled = torch.compile(block, fullgraph=True, backend="aot_eager", dynamic=True)
    assert_same_gradients(compiled(kukri.conv2d, *leaves), block(None, *leaves), leaves)
    larger = [randn(2, 3, 11, 12, grad=True), *leaves[1:3], randn(2, 5, 6, 6, grad=True), randn(2, 5, 6, 6, grad=True)]
    assert_same_gradients(compiled(kukri.conv2d, *larger), block(None, *larger), larger)


def test_gradients_for_each_sample(randn):
    x, weight = randn(2, 3, 6, 6), randn(5, 3, 3, 3)

    def each(conv):
        return torch.vmap(torch.func.grad(lambda w, image: conv(image, w).square().sum()), (None, 0))(weight, x)

    assert_near(each(kukri.conv2d), each(lambda *tensors: exactly("conv2d", *tensors)))


def test_flops_are_counted_as_pytorchs(randn):
    def count(conv):
        with FlopCounterMode(display=False) as counter:
            conv(randn(2, 3, 9, 8, grad=True), randn(5, 3, 3, 3, grad=True), stride=2).sum().backward()
        return counter.get_total_flops()

    assert count(kukri.conv2d) == count(functional.conv2d) > 0


def test_autocast_and_integers(randn):
    x, weight = randn(1, 64, 6, 6), randn(64, 64, 3, 3)
    with torch.autocast(DEVICE, torch.bfloat16):
        y = kukri.conv2d(x, weight)
    assert y.dtype == torch.bfloat16
    assert_near(y, exactly("conv2d", x, weight), 0.02)
    x, weight = (x[:, :3] * 30).char(), (weight[:, :3] * 30).char()
    assert torch.equal(kukri.conv2d(x, weight), exactly("conv2d", x, weight).int())


@pytest.mark.parametrize(
    ("how", "words"),
    [
        ({"stride": 0}, "the stride is 0"),
        ({"padding": -1}, "the padding is -1"),
        ({"padding": "same", "stride": 2}, "'same' with a stride of 1"),
        ({"dilation": (1, 2, 3)}, "it must have 1 or 2 numbers"),
        ({"dilation": 3}, "does not fit 6 padded pixels"),
        ({"groups": 3}, "cannot take 3 to 5"),
        ({"groups": 0}, "groups is 0"),
        ({"bias": torch.zeros(4, device=DEVICE)}, r"the bias has shape \(4,\)"),
        ({"residual": torch.zeros(1, 5, 4, 3, device=DEVICE)}, "the residual is"),
    ],
)
def test_bad_arguments_are_named(randn, how, words):
    with pytest.raises(ValueError, match=words):
        kukri.conv2d(randn(1, 3, 6, 6), randn(5, 3, 3, 3), **how)
