"""Pilots: the worker that runs on each node of a block, and the parts of `kuntur pilots`."""
