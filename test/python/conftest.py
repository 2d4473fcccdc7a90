"""Runs the package on the GPU if there is one, and otherwise on CPU tensors through the emulator."""

import pytest
import torch
from python_setup import DEVICE


@pytest.fixture
def randn():
    torch.manual_seed(0)

    def make(*shape, dtype=torch.float32, grad=False):
        wide = torch.randn(shape, dtype=torch.complex64 if dtype.is_complex else torch.float32)
        return wide.to(DEVICE, dtype).requires_grad_(grad)

    return make
