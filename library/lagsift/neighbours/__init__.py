"""Exact nearest neighbours in the maximum norm, by a k-d tree."""
