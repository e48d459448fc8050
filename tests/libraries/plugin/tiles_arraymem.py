"""This plug-in teaches jupyter-arraymem the library `tiles`, with public names alone."""

import jupyter_arraymem as am


class StackContainer(am.Container):
    def public_steps(self, stack):
        for name, tile in zip(stack._names, stack._tiles, strict=True):
            yield am.PublicStep(f"[{name!r}]", tile)

    def role(self, cls):
        return "weights"

    def calls(self, stack, hidden_edges):
        if cuts := [(stack._warm, tile) for tile in stack._warm]:
            yield am.Call("state", "the warm start of <it>", ".cool_down()", cuts)


class TilesAdapter(am.Adapter, am.Autograd, am.Remedies):
    name = module = "tiles"
    containers = {"tiles.Stack": StackContainer()}  # noqa: RUF012

    def handles(self, cls):
        return cls is self.library.Tile

    def allocations(self, tile):
        yield am.Allocation(id(tile), "fpga:0", None, tile.nbytes, (tile.nbytes,), "uint8")

    def roles(self, tiles):
        return [(tile, "gradients", False) for tile in tiles if tile.is_gradient]

    def rewrites(self, tile):
        if tile.scratch is not None:
            cuts = [(tile, tile.scratch)]
            yield am.Rewrite("state", "the scratch of <it>", in_place=".scratch = None", cuts=cuts)

    def usage(self):
        return {"fpga:0": am.Usage(self.library.in_use, limit=2**30)}
