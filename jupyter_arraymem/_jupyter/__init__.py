"""This package loads the extension, and connects it to IPython and to the browser."""
