"""Series and jobs in Redis. `records.lua` holds the layout and every change of state."""
