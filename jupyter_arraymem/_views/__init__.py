"""This package puts plain data into words, as text, HTML or panels. It never sees the heap."""
