"""The magic, the hooks, the comms and clusters: they parse, call and show."""
