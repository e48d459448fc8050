"""This package has all that we know of each library: a file for a small one, or else a folder."""
