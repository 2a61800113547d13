"""Which columns drive which: conditional Granger causality, with the false discovery rate."""
