"""Calls a kernel from Python. First: pip install hpart-*.whl"""

from pathlib import Path

import numpy as np

import hpart

path = Path(__file__).with_name("blas.cl")
program = hpart.Program(path.read_text(), name=path)

x = np.arange(1 << 16, dtype=np.float32)
y = np.ones_like(x)
with hpart.Context() as context:
    context.run(program, "saxpy", x.size, 2, x, y)

np.testing.assert_array_equal(y, 2 * x + 1)
print("ok")
