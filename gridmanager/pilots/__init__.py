"""Pilot workers: the gridmanager daemon, which the master starts."""
