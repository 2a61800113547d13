"""Forward selection of lags by conditional-independence tests."""
