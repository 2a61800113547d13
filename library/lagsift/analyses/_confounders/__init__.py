"""What columns can share without one driving another: baselines, seasons and trends."""
