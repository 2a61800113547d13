"""What the service and the worker share: the series, plans, the store and settings."""
