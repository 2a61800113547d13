"""The forecasting methods, each with `fit` and `predict`."""
