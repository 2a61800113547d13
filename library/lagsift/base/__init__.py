"""What every other folder builds on: array types, base models, threads and compilation."""
