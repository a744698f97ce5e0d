import os
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager

import pytest
import torch

import hipkiln.torch as kiln

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


def python(code, **variables):
    command = [sys.executable, "-c", "import torch, hipkiln.torch as kiln\n" + code]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)


@contextmanager
def counting():
    """What is served and passed meanwhile."""
    counts, before = {}, kiln.stats()
    yield counts
    for kind, after in kiln.stats().items():
        counts[kind] = Counter(after) - Counter(before[kind])


@contextmanager
def saved_tensors():
    """Those that autograd saves meanwhile."""
    saved = []
    with torch.autograd.graph.saved_tensors_hooks(lambda t: saved.append(t) or t, lambda t: t):
        yield saved
