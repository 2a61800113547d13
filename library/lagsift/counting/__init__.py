"""Correlation sums (Grassberger & Procaccia, 1983) of every subset of some terms at once.

HK, in this folder, is Holstein & Kantz, *Optimal Markov Approximations and Generalized Embeddings*.
`cost`, `samples`, `schedule` and `stencils` need only NumPy, so that plans can use them.
"""
