import os
import subprocess
import sys

import pytest
import torch

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


def python(code, **variables):
    command = [sys.executable, "-c", "import torch, hipkiln.torch as kiln\n" + code]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)
