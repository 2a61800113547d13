"""The search for the terms that matter, shared by the analyses that need it."""
