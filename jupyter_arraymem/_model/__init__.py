"""Plain data: what an analysis found, and its JSON. Imports nothing else of the package."""

__version__ = "0.1.0"
