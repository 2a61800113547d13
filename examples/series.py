"""Prints an example table: eight weeks of a made-up town's hourly load, and its temperature."""

from lagsift.systems import example_table

print(example_table(), end="")
