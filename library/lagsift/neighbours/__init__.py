"""Exact neighbours in the maximum norm, by a k-d tree (Friedman, Bentley & Finkel, 1977)."""
