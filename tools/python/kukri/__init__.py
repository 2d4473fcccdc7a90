"""Kukri's GEMMs for PyTorch."""
