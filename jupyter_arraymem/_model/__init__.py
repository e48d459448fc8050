"""Plain, frozen data: what an analysis found. Imports nothing else of the package."""
