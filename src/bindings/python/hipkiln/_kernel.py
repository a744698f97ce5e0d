"""A model that was pickled with release 0.2 finds its kernels here."""

from .torch import kernel

__all__ = ["kernel"]
