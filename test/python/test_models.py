"""One call makes an unmodified model use Kukri."""

import copy
import io
import pickle

import pytest
import torch
from python_setup import DEVICE, assert_near, assert_same_gradients, kukri, launches
from torch import nn
from torch.nn.utils import parametrizations

K = 16


class Gated(nn.Module):
    def __init__(self):
        super().__init__()
        self.gate, self.up, self.down = (nn.Linear(K, K, bias=False) for _ in range(3))
        self.act = nn.SiLU()

    def forward(self, x):
        return self.down(self.act(self.gate(x)) * self.up(x))


class Switched(Gated):
    gates = True

    def forward(self, x):
        hidden = self.act(self.gate(x))
        return self.down(hidden * self.up(x) if self.gates else hidden)


class Reused(Gated):
    def forward(self, x):
        hidden = self.gate(x)
        return self.down(self.act(hidden) * self.up(x)) * hidden


def with_copy(model):
    """The model with Kukri, and a stock one with the very same parameters."""
    model.to(DEVICE)
    stock = copy.deepcopy(model, {id(parameter): parameter for parameter in model.parameters()})
    kukri.accelerate(model, prepare=False)
    return model, stock


@pytest.mark.parametrize(
    ("make", "kinds"),
    [
        (Gated, [{"up"}, set()]),
        (Switched, [set()]),
        (Reused, [set()]),
        (lambda: nn.Sequential(nn.Linear(K, 8), nn.GELU("tanh"), nn.Linear(8, K), nn.Tanh()), [{"bias"}, {"bias"}]),
    ],
)
def test_results_gradients_and_state_are_those_of_the_stock_model(randn, make, kinds):
    model, stock = with_copy(make())
    x = randn(2, 5, K, grad=True)
    with launches() as seen, torch.no_grad():
        model(x)
    assert [tensors.keys() - {"a", "b", "d"} for tensors in seen.tensors] == kinds
    assert_same_gradients(model(x), stock(x), (x, *model.parameters()))
    assert list(model.state_dict()) == list(stock.state_dict())
    assert repr(model) == repr(stock)


def test_what_changes_afterwards_is_heeded(randn):
    model, stock = with_copy(Gated())
    x = randn(5, K)
    for each in (model, stock):
        each.act = nn.ReLU()
    assert_near(model(x), stock(x))
    for each in (model, stock):
        each.up.register_forward_hook(lambda module, inputs, y: 2 * y)
    assert_near(model(x=x), stock(x))
    assert_near(model(x), stock(x))


def test_copies_pickles_and_the_way_back(randn):
    model, stock = with_copy(Gated())
    x, file = randn(5, K), io.BytesIO()
    torch.save(model, file)
    file.seek(0)
    for each in (copy.deepcopy(model), pickle.loads(pickle.dumps(model)), torch.load(file, weights_only=False)):
        assert set(kukri.accelerate(each, prepare=False).values()) == {"Kukri"}
        assert type(each) is type(model)
        assert_near(each(x), stock(x))
    kukri.restore(model)
    assert [type(module) for module in model.modules()] == [type(module) for module in stock.modules()]


def test_the_report_says_what_stays_with_pytorch(randn):
    class Doubled(nn.Linear):
        def forward(self, x):
            return 2 * super().forward(x)

    layers = [nn.Linear(K, K), nn.Linear(K, K).double(), Doubled(K, K), parametrizations.weight_norm(nn.Linear(K, K))]
    model, stock = with_copy(nn.ModuleList([*layers, nn.MultiheadAttention(K, 2, add_bias_kv=True)]))
    report = kukri.report(model)
    assert report["0"] == "Kukri"
    for name, words in zip("1234", ("none of bfloat16", "own forward", "parametrized", "add_bias_kv"), strict=True):
        assert report[name].startswith("PyTorch: ")
        assert words in report[name]
    assert str(report).splitlines()[0].split()[:2] == ["2", "PyTorch:"]
    assert "has not seen it" in kukri.report(stock)["0"]
    with launches() as seen:
        for ours, theirs in zip(model[1:4], stock[1:4], strict=True):
            x = randn(3, K, dtype=ours.bias.dtype)
            assert torch.equal(ours(x), theirs(x))
        with pytest.raises(RuntimeError, match="cannot be multiplied"):
            model[0](randn(3, K + 1))
        assert "meta device" in kukri.report(model.to("meta"))["0"]
        assert model[0](randn(3, K).to("meta")).is_meta
    assert not seen


@pytest.mark.parametrize("batch_first", [False, True])
@pytest.mark.parametrize("need_weights", [False, True])
@pytest.mark.parametrize("case", ["self", "causal", "masked", "other widths"])
def test_attention(randn, case, need_weights, batch_first):
    widths = {"kdim": 8, "vdim": 12} if case == "other widths" else {}
    model, stock = with_copy(nn.MultiheadAttention(K, 2, batch_first=batch_first, **widths))
    nn.init.normal_(model.in_proj_bias)
    inputs = [randn(3, 5, K, grad=True)] * 3
    how = {"need_weights": need_weights, "average_attn_weights": batch_first}
    if case == "causal":
        how |= {"is_causal": True, "attn_mask": torch.ones(5, 5, dtype=torch.bool, device=DEVICE).triu(1)}
    elif case != "self":
        inputs[1:] = randn(3, 7, widths.get("kdim", K)), randn(3, 7, widths.get("vdim", K))
        how |= {"attn_mask": randn(6, 5, 7), "key_padding_mask": randn(3, 7)}
    turned = {id(x): x if batch_first else x.transpose(0, 1) for x in inputs}
    with launches() as seen:
        (ours, our_weights), (theirs, their_weights) = (
            f(*(turned[id(x)] for x in inputs), **how) for f in (model, stock)
        )
    assert seen
    assert our_weights is their_weights is None if not need_weights else our_weights.shape == their_weights.shape
    if need_weights:
        assert_near(our_weights, their_weights)
    assert_same_gradients(ours, theirs, (inputs[0], *model.parameters()))


def test_preparing_asks_for_each_kind_of_product_that_training_uses(randn, monkeypatch):
    def kind(args):
        return args.a.layout, args.b.layout, args.up.type, args.residual.type, args.before_activation.type

    asked = []
    monkeypatch.setattr(kukri._prepare, "_compile", lambda args, device: asked.append(kind(args)))
    model = nn.Sequential(Gated(), Gated()).to(DEVICE)
    with launches() as seen:
        kukri.accelerate(model)
    assert not seen
    prepared = set(asked)
    asked.clear()
    kukri.prepare(lambda: model(randn(7, K, grad=True)).backward(randn(7, K)))
    assert set(asked) == prepared
    assert all(parameter.grad is not None for parameter in model.parameters())


def convolution(*arguments, **how):
    return nn.Conv2d(*arguments, **how).to(DEVICE, torch.bfloat16, memory_format=torch.channels_last)


def images(randn, channels):
    return randn(2, 7, 6, channels, dtype=torch.bfloat16).movedim(-1, 1).requires_grad_()


@pytest.mark.parametrize("how", [{"kernel_size": 3, "stride": 2, "padding": 1}, {"kernel_size": 1}])
def test_a_convolution_with_its_channels_last(randn, how):
    model, stock = with_copy(convolution(64, 64, bias=False, **how))
    assert kukri.report(model) == {"": "Kukri"}
    x = images(randn, 64)
    with launches() as seen:
        ours, theirs = model(x), stock(x)
        grad = torch.randn_like(theirs)
        grads = [torch.autograd.grad(y, (x, model.weight), grad) for y in (ours, theirs)]
    assert len(seen) == 3
    assert ours.is_contiguous(memory_format=torch.channels_last)
    for found, expected in ((ours, theirs), *zip(*grads, strict=True)):
        assert_near(found, expected, 2**-6)
    with launches() as seen:
        assert torch.equal(model(x.contiguous()), stock(x.contiguous()))
    assert not seen


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: convolution(64, 64, 3).float(), "float32"),
        (lambda: convolution(64, 64, 3).to(memory_format=torch.contiguous_format), "channels last"),
        (lambda: convolution(64, 64, 3, groups=2), "groups"),
        (lambda: convolution(64, 64, 3, padding=1, padding_mode="reflect"), "other than zeros"),
        (lambda: convolution(3, 64, 3), "under 32 channels"),
    ],
)
def test_other_convolutions_stay_with_pytorch(randn, make, words):
    model, stock = with_copy(make())
    assert words in kukri.report(model)[""]
    x = images(randn, model.in_channels).to(model.weight.dtype)
    with launches() as seen:
        assert torch.equal(model(x), stock(x))
    assert not seen


def test_preparing_asks_for_the_three_passes_of_a_convolution(monkeypatch):
    asked = []
    monkeypatch.setattr(kukri._prepare, "_compile", lambda args, device: asked.append(bytes(args.convolution)[0]))
    kukri.accelerate(nn.Sequential(convolution(64, 64, 3), convolution(64, 32, 1)))
    assert sorted(asked) == [1, 2, 3]


class TestInductor:
    """The pass sees these after PyTorch has broken them into arithmetic."""

    @pytest.fixture
    def compiled(self, monkeypatch):
        """Gives the compiled function, and the arguments that are not None of each of Kukri's ops in its graphs."""
        fuse, ops = kukri._inductor.fuse, []

        def recording(graph):
            fuse(graph)
            for node in filter(kukri._inductor._is_ours, graph.nodes):
                assert node.target._overloadname == "bare"
                names = [argument.name for argument in node.target._schema.arguments]
                ops.append({name for name, given in zip(names, node.args, strict=True) if given} - {"x", "weight"})

        monkeypatch.setattr(kukri._inductor, "fuse", recording)
        torch.compiler.reset()
        with torch._inductor.config.patch(fx_graph_cache=False):
            yield lambda function, **how: (torch.compile(function, fullgraph=True, **how), ops)

    def test_activations_however_they_are_written(self, randn, compiled):
        functions = (
            lambda y: 0.5 * y * (1.0 + torch.tanh(0.7978845608028654 * (y + 0.044715 * torch.pow(y, 3.0)))),
            lambda y: 0.5 * y * (1.0 + torch.tanh(y * 0.7978845608 * (1.0 + 0.044715 * y * y))),
            nn.functional.gelu,
            torch.relu,
            lambda y: y * torch.sigmoid(y),
            lambda y: y * torch.sigmoid(1.702 * y),
            lambda y: (y + 1e-3).relu(),
        )

        def model(xs, weight):
            return [function(kukri.linear(x, weight)) for x, function in zip(xs, functions, strict=True)]

        function, ops = compiled(model)
        arguments = [randn(5, K) for _ in functions], randn(8, K)
        for ours, theirs in zip(function(*arguments), model(*arguments), strict=True):
            assert_near(ours, theirs, 2**-10)
        assert ops == [{"activation"}] * 5 + [set()] * 2

    @pytest.mark.parametrize("trains", [False, True])
    def test_gating_and_the_residual(self, randn, compiled, trains):
        model, stock = with_copy(Switched())
        function, ops = compiled(lambda x: x + model(x), dynamic=trains)
        x = randn(2, 5, K, grad=trains)
        with torch.set_grad_enabled(trains):
            ours, theirs = function(x), x + stock(x)
        assert ops[:2] == [{"up", "activation"}, {"residual"}]
        assert_same_gradients(ours, theirs, (x, *model.parameters())) if trains else assert_near(ours, theirs)
