"""The pieces of `forecast`: its models, their blend and its intervals."""
