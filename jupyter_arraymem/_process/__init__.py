"""This package sees the process as the system and its allocator do. It knows no object."""
