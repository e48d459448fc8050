"""This is an array library of the tests' own, with a model class and an allocator."""

in_use = 0


class Tile:
    """A tile stands for some bytes on a device that does not exist."""

    def __init__(self, nbytes):
        global in_use
        self.nbytes, in_use = nbytes, in_use + nbytes
        self.is_gradient, self.scratch = False, None

    def __del__(self):
        global in_use
        in_use -= self.nbytes


class Stack:
    """A stack is a model. Its users know its layers by name, and never see where they are kept."""

    def __init__(self, **layers):
        self._names, self._tiles, self._warm = list(layers), list(layers.values()), []

    def __getitem__(self, name):
        return self._tiles[self._names.index(name)]

    def warm_up(self, nbytes):
        self._warm.append(Tile(nbytes))

    def cool_down(self):
        self._warm.clear()
