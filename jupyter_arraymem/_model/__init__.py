"""This package is plain data and its JSON. It imports nothing else of ours."""

__version__ = "0.1.0"
