"""Follows the progress of batches, for condor_watch_q and the dashboard."""
