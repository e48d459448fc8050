"""Integers in; verdicts, promises and routes out. It never touches an object of the user's."""
