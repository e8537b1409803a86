"""One adapter for each kind of batch system. See adapter.py."""
