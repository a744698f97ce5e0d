"""The package's own functions, which stand beside PyTorch's."""
