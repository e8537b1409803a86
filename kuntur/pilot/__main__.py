"""The program that a site runs on each node of a block."""

import sys

from kuntur.pilot.worker import main

if __name__ == "__main__":
    sys.exit(main())
