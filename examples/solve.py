"""Solves one system, and then a stack of them. CuPy arrays and PyTorch tensors work in the same way."""

import numpy as np

import gabbro

a = np.array([[2.0, 1.0], [1.0, 3.0]])
print("x =", gabbro.solve(a, [4, 7]), "on the", gabbro.backend(), "back end")

shifted = a + np.arange(1000)[:, None, None] * np.eye(2)
print("the last of 1000:", gabbro.solve(shifted, [4, 7])[-1])
