"""Whether a size is worth a word, or some work, is always judged by one of these."""

TINY = 2**10
"""Less is not worth giving back."""
SMALL = 64 * 2**10
"""Libraries keep up to this much in arrays of their own."""
NOTABLE = 2**20
"""From here on, a size is worth a line of an answer."""
SIZEABLE = 16 * 2**20
"""A smaller change in the process may be the interpreter's own."""
LARGE = 32 * 2**20
"""A smaller change in the process may be the work of a scan."""
HUGE = 128 * 2**20
"""From here on, memory that is in no array is worth advice."""
