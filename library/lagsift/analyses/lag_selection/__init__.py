"""Stepwise selection of lags by conditional-independence tests.

`stepwise.py` is the search and `independence.py` its test. Other analyses call `select.py`.
"""
