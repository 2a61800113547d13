"""Any other analysis, on each group or each column in turn."""
