"""This package looks inside a running cell."""
