"""The lagsift command, and the launcher that starts the roles as processes."""
