"""SQL on the queue and the history, in a temporary copy of what a statement reads."""
