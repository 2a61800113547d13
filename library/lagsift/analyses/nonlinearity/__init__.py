"""A test of nonlinearity by surrogate data (Theiler et al., 1992)."""
