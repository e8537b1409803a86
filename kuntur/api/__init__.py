"""What `kuntur` exports. The modules themselves are private."""
