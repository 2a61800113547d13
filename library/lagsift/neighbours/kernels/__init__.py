"""The Numba kernels that build and search the tree."""
