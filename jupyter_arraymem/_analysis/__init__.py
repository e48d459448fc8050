"""These algorithms turn the graph's integers into verdicts and routes. They touch no object."""
