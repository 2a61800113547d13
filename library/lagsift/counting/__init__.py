"""Correlation sums (Grassberger & Procaccia) of every subset of some terms at once.

`cost`, `samples`, `schedule` and `stencils` need only NumPy, so that plans can use them.
"""
