"""Models of Hugging Face's libraries, as they come."""

import copy

import pytest
import torch
from python_setup import DEVICE, assert_near, assert_same_gradients, kukri, launches

if torch.__version__ < "2.6":
    pytest.skip("transformers needs a later PyTorch", allow_module_level=True)

import peft
import transformers


def small_llama():
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2, "num_hidden_layers": 1}
    return transformers.LlamaForCausalLM(transformers.LlamaConfig(vocab_size=50, **sizes)).to(DEVICE)


def test_a_pretrained_model_gives_the_same_greedy_tokens():
    name = "distilbert/distilgpt2"
    model = transformers.AutoModelForCausalLM.from_pretrained(name).to(DEVICE)
    # Parameters that are mapped from the file need not be aligned.
    model = copy.deepcopy(model)
    prompt = transformers.AutoTokenizer.from_pretrained(name)("The capital of", return_tensors="pt").to(DEVICE)
    how = {"max_new_tokens": 2 if DEVICE == "cpu" else 20, "output_logits": True, "return_dict_in_generate": True}
    theirs = model.generate(**prompt, do_sample=False, **how)
    report = kukri.accelerate(model, prepare=DEVICE == "cuda")
    assert list(report.values()) == ["Kukri"] * 25
    with launches() as seen:
        ours = model.generate(**prompt, do_sample=False, **how)
    assert len(seen) >= 5
    assert torch.equal(ours.sequences, theirs.sequences)
    assert_near(torch.stack(ours.logits), torch.stack(theirs.logits))


class OurConvolutions(torch.overrides.TorchFunctionMode):
    count = 0

    def __torch_function__(self, function, types, arguments=(), keywords=None):
        self.count += function is torch.conv2d
        return (kukri.conv2d if function is torch.conv2d else function)(*arguments, **(keywords or {}))


def test_a_pretrained_resnet_gives_the_same_classes():
    model = transformers.AutoModelForImageClassification.from_pretrained("microsoft/resnet-50")
    model = copy.deepcopy(model).to(DEVICE, memory_format=torch.channels_last)
    torch.manual_seed(0)
    coarse = torch.randn(1 if DEVICE == "cpu" else 16, 3, 8, 8, device=DEVICE)
    images = torch.nn.functional.interpolate(coarse, 32 if DEVICE == "cpu" else 224, mode="bicubic")
    with torch.no_grad():
        with OurConvolutions() as mode:
            ours = model(images).logits
        theirs = model.double()(images.double()).logits
    assert mode.count == 53
    assert torch.equal(ours.topk(5).indices, theirs.topk(5).indices)
    assert_near(ours, theirs)


@pytest.mark.parametrize("adapters", ["none", "before", "after"])
def test_training_a_llama(adapters):
    def adapted(model):
        torch.manual_seed(1)
        config = peft.LoraConfig(r=4, target_modules=["q_proj", "up_proj"], init_lora_weights=False)
        return peft.get_peft_model(model, config)

    model = adapted(small_llama()) if adapters == "before" else small_llama()
    stock = copy.deepcopy(model)
    assert set(kukri.accelerate(model, prepare=False).values()) == {"Kukri"}
    if adapters == "after":
        model, stock = adapted(model), adapted(stock)
    assert list(model.state_dict()) == list(stock.state_dict())
    tokens = torch.randint(50, (2, 6), device=DEVICE)
    with launches() as seen:
        for each in (model, stock):
            each(tokens, labels=tokens).loss.backward()
    assert any("up" in tensors for tensors in seen.tensors) == (adapters == "none")
    for ours, theirs in zip(model.parameters(), stock.parameters(), strict=True):
        if theirs.requires_grad:
            assert_near(ours.grad, theirs.grad)


def test_a_compiled_gpt2_is_one_graph():
    config = transformers.GPT2Config(vocab_size=50, n_embd=16, n_layer=1, n_head=2, bos_token_id=0, eos_token_id=0)
    model = transformers.GPT2LMHeadModel(config).to(DEVICE).eval()
    tokens = torch.randint(50, (2, 6), device=DEVICE)
    theirs = model(tokens, use_cache=False).logits
    kukri.accelerate(model, prepare=False)
    compiled = torch.compile(model, fullgraph=True, backend="inductor" if DEVICE == "cuda" else "aot_eager")
    assert_same_gradients(compiled(tokens, use_cache=False).logits, theirs, list(model.parameters()))


def test_lora_on_quantised_layers():
    model = small_llama().bfloat16()
    stock, mlp = copy.deepcopy(model), model.model.layers[0].mlp
    values = torch.randint(256, (32, 32), dtype=torch.uint8, device=DEVICE)
    packed = kukri.pack_weight(
        values, torch.full((32, 1), 0.05).to(DEVICE, torch.bfloat16), weight_type="nf4", group_size=64
    )
    mlp.down_proj, stock.model.layers[0].mlp.down_proj.weight.data = kukri.QuantizedLinear(packed), packed.dense()
    tokens, grads = torch.randint(50, (2, 6), device=DEVICE), []
    for each in (model, stock):
        torch.manual_seed(1)
        config = peft.LoraConfig(r=4, target_modules=["up_proj", "down_proj"], init_lora_weights=False)
        peft.get_peft_model(each, config)(tokens, labels=tokens).loss.backward()
        grads.append([parameter.grad for parameter in each.parameters() if parameter.requires_grad])
    assert len(grads[0]) == 4
    for ours, theirs in zip(*grads, strict=True):
        assert_near(ours, theirs, 2**-4)
