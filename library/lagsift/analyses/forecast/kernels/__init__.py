"""The forecaster's Numba kernels."""
