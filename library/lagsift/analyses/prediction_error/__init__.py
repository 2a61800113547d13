"""The error of Lorenz's method of analogues, as Holstein & Kantz use it."""
