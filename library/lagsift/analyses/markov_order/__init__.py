"""The optimal Markov approximation of Holstein & Kantz."""
