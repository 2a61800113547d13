"""The Numba kernels of pair counting."""
