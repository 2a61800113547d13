"""The HTTP contract, defined once for the SDK, the service and the worker."""
