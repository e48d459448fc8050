"""Plans a `free`, carries it out, and measures it. The only code that changes anything."""
