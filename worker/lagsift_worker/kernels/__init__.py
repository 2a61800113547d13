"""Numba kernels. Each has a slow, independent twin in tests/naive."""
