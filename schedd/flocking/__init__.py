"""Offers the jobs that this pool has no room for to the pools in FLOCK_TO."""
