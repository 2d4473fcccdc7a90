"""Reads the quantised weights of checkpoints. `load` fills a whole model, and the other functions make one weight."""

from ._folder import load
from ._formats import awq, compressed_int, fp8, gptq, mxfp4, nf4

__all__ = ["awq", "compressed_int", "fp8", "gptq", "load", "mxfp4", "nf4"]
