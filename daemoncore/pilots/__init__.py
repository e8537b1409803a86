"""What the master, the negotiator, the gridmanager and commands agree on about pilots."""
