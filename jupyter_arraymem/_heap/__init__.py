"""Walks the object graph. Knows neither IPython nor any array library."""
