"""Forecast combination: which models are fitted, their validation, weights and intervals."""
