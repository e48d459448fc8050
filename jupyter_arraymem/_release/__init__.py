"""This package has the commands that change the user's state: `free`, `keep` and `scope`."""
