"""The checks of `kuntur doctor`, a file for each area. None changes anything."""
