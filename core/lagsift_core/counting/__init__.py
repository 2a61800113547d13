"""How pairs are to be counted, worked out with NumPy alone. The kernels do the counting."""
