"""What the Arrow and Polars adapters share. Each library can hold the other's memory.

Their compiled objects are read in place. Through their own interfaces, Polars would copy
categoricals, fill in literal columns and hide what a slice keeps, and Arrow would run the code of
extension types. A layout is trusted only once it has read known arrays correctly.
"""
