"""J*(ε), the generalized embedding of Holstein & Kantz."""
