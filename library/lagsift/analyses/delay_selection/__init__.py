"""Delay selection by high-dimensional mutual information (Simon & Verleysen)."""
