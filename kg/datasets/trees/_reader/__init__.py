"""Reading trees by column. It needs NumPy, so it loads when a file is first read.

A `Syntax` turns text into tables of nodes and paths into moves. `windows` cuts the nodes into trees that hold all
that their entities need, and a `Walk` makes the moves from all entities of a tree at once.
"""
