"""`kuntur dashboard`: a read-only web page about the pool."""
