"""Conditional Rényi entropies of order 2, from correlation sums."""
