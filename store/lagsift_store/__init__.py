"""Series and jobs in Redis. The script in `lua/` holds the layout and every change of state."""
