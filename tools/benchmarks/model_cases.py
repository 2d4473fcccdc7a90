"""The work of pytorch_models.py, in bfloat16 with random weights. Each function gives PyTorch's step and Kukri's."""

import copy
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import kukri
import torch
from pytorch_cases import normal
from torch import Tensor, nn
from torch.nn import functional

Step = Callable[[], Sequence[Tensor]]
"""Returns what the two sides must agree on."""

LLAMA = {"hidden_size": 4096, "intermediate_size": 14336, "num_key_value_heads": 8, "vocab_size": 128256}


def in_mode(function: Callable[..., Any], mode: str) -> Callable[..., Any]:
    return function if mode == "eager" else torch.compile(function, dynamic=False)


def graphed(step: Step) -> Step:
    for _ in range(2):
        step()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        results = step()

    def replay() -> Sequence[Tensor]:
        graph.replay()
        return results

    # The graph needs the tensors that the step holds.
    return partial(lambda _: replay(), step)


def language_model(name: str, **sizes: object) -> Any:
    """An untrained language model of the transformers package, which only some cases need."""
    import transformers

    with torch.device(normal(1).device):
        return transformers.AutoModelForCausalLM.from_config(  # type: ignore[no-untyped-call]
            transformers.AutoConfig.for_model(name, **sizes), dtype=torch.bfloat16
        )


def llama() -> Any:
    return language_model("llama", num_hidden_layers=4, **LLAMA)


def both(model: Any) -> tuple[Any, Any]:
    """They share their parameters."""
    ours = copy.deepcopy(model, {id(parameter): parameter for parameter in model.parameters()})
    kukri.accelerate(ours)
    return model, ours


def some_tokens(model: Any, *shape: int) -> Tensor:
    return torch.randint(model.config.vocab_size, shape, device=model.device)


def host(trains: bool, as_module: bool) -> list[Step]:
    x, (stock, ours) = normal(16, 256), both(nn.Linear(256, 256).to(normal(1)).requires_grad_(trains))
    if as_module:
        return [lambda: [stock(x)], lambda: [ours(x)]]
    weight, bias = stock.weight, stock.bias
    return [lambda: [functional.linear(x, weight, bias)], lambda: [kukri.linear(x, weight, bias)]]


def decoding(mode: str, count: int) -> list[Step]:
    """One new token for each of `count` sequences, with no cache of earlier ones."""
    models = both(llama().eval())
    tokens = some_tokens(models[0], count, 1)

    def step(model: Any) -> list[Tensor]:
        with torch.no_grad():
            return [model(tokens, use_cache=False).logits]

    steps: list[Step] = [partial(step, in_mode(model, mode)) for model in models]
    return list(map(graphed, steps)) if mode == "graphed" else steps


def training(losses: Sequence[Callable[[], Tensor]], parameters: Sequence[Tensor], mode: str) -> list[Step]:
    """The forward and the backward pass. Of the gradients, it returns the last that is a matrix."""
    leaves = [parameter for parameter in parameters if parameter.requires_grad]

    def step(loss: Callable[[], Tensor]) -> list[Tensor]:
        value = loss()
        return [value, [grad for grad in torch.autograd.grad(value, leaves) if grad.dim() > 1][-1]]

    return [partial(step, in_mode(loss, mode)) for loss in losses]


def own_loss(model: Any, tokens: Tensor) -> Callable[[], Tensor]:
    return lambda: model(tokens, labels=tokens, use_cache=False).loss


def gpt2_training(mode: str) -> list[Step]:
    models = both(language_model("gpt2", resid_pdrop=0, embd_pdrop=0, attn_pdrop=0))
    tokens = some_tokens(models[0], 8, 1024)
    return training([own_loss(model, tokens) for model in models], list(models[0].parameters()), mode)


def llama_training(fuses_loss: bool) -> list[Step]:
    stock, ours = both(llama())
    tokens = some_tokens(stock, 2, 2048)
    targets = functional.pad(tokens[:, 1:], (0, 1), value=-100)

    def fused() -> Tensor:
        hidden = ours.model(tokens, use_cache=False).last_hidden_state
        return kukri.linear_cross_entropy(hidden, ours.lm_head.weight, targets)

    losses = own_loss(stock, tokens), fused if fuses_loss else own_loss(ours, tokens)
    return training(losses, list(stock.parameters()), "compiled")


def lora_training() -> list[Step]:
    import peft

    config = peft.LoraConfig(r=16, target_modules="all-linear")
    models = both(peft.get_peft_model(llama(), config, autocast_adapter_dtype=False))
    tokens = some_tokens(models[0], 2, 2048)
    return training([own_loss(model, tokens) for model in models], list(models[0].parameters()), "eager")


def resnet_training(batch: int = 128) -> list[Step]:
    import transformers

    torch.backends.cudnn.benchmark = True
    images = normal(batch, 224, 224, 3).movedim(-1, 1)
    model: Any = transformers.ResNetForImageClassification(transformers.ResNetConfig.from_dict({"num_labels": 1000}))
    models = both(model.to(images, memory_format=torch.channels_last))
    labels = torch.randint(1000, (batch,), device=images.device)
    # Untrained, it is so sensitive to rounding that the two sides' gradients would not agree.
    for name, parameter in model.named_parameters():
        if name.endswith("layer.2.normalization.weight"):
            nn.init.constant_(parameter, 0.1)
    losses = [partial(lambda model: model(images, labels=labels).loss, model) for model in models]
    return training(losses, list(model.parameters()), "eager")


def grouped_moe(x: Tensor, ids: Tensor, weights: Tensor, gate_up: Tensor, down: Tensor) -> Tensor:
    keys, order = ids.flatten().sort(stable=True)
    ends = torch.searchsorted(keys, torch.arange(len(down), device=x.device), right=True, out_int32=True)
    gate, up = torch._grouped_mm(x[order // ids.shape[1]], gate_up.mT, ends).chunk(2, 1)
    rows: Tensor = torch._grouped_mm(functional.silu(gate) * up, down.mT, ends)
    places = torch.empty_like(order).scatter_(0, order, torch.arange(len(order), device=x.device))
    return torch.sum(rows[places].unflatten(0, ids.shape) * weights[..., None], 1).to(x.dtype)


def experts(trains: bool, count: int = 128, tokens: int = 4096, hidden: int = 2048, width: int = 768) -> list[Step]:
    weights, ids = normal(tokens, count).float().softmax(1).topk(8)
    x, grad = normal(tokens, hidden), normal(tokens, hidden)
    matrices = normal(count, 2 * width, hidden) * hidden**-0.5, normal(count, hidden, width) * width**-0.5

    def step(layer: Callable[..., Tensor]) -> list[Tensor]:
        leaves = [tensor.detach().requires_grad_(trains) for tensor in (x, weights, *matrices)]
        y = layer(leaves[0], ids, *leaves[1:])
        return [y, *(torch.autograd.grad(y, leaves, grad) if trains else ())]

    return [graphed(partial(step, in_mode(layer, "compiled"))) for layer in (grouped_moe, kukri.moe)]


def loss(tokens: int = 8192, classes: int = 128256, hidden: int = 4096) -> list[Step]:
    x, weight = normal(tokens, hidden).requires_grad_(), (normal(classes, hidden) * hidden**-0.5).requires_grad_()
    targets = torch.randint(classes, (tokens,), device=x.device)
    stock = torch.compile(lambda: functional.cross_entropy((x @ weight.T).float(), targets))
    return training([stock, lambda: kukri.linear_cross_entropy(x, weight, targets)], [x, weight], "eager")


CASES: dict[str, Callable[[], list[Step]]] = {
    "host": partial(host, False, False),
    "host-grad": partial(host, True, False),
    "host-module": partial(host, False, True),
    "host-module-grad": partial(host, True, True),
    **{f"decode-{mode}": partial(decoding, mode, 1) for mode in ("eager", "compiled", "graphed")},
    "decode-graphed-32": partial(decoding, "graphed", 32),
    **{f"gpt2-{mode}": partial(gpt2_training, mode) for mode in ("eager", "compiled")},
    "llama-compiled": partial(llama_training, False),
    "llama-fused-loss": partial(llama_training, True),
    "llama-lora": lora_training,
    "resnet50": resnet_training,
    "experts": partial(experts, False),
    "experts-backward": partial(experts, True),
    "loss": loss,
}
