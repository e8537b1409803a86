"""Hands work to other batch systems: grid jobs, and blocks of pilot workers."""
