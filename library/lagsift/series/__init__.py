"""The series, its time axis, its rows, scales and transforms."""
