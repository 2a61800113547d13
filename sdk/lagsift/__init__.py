"""lagsift: which past values of a time series matter."""
