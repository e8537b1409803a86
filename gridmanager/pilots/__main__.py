"""The gridmanager's program."""

from daemoncore.daemon import run
from gridmanager.pilots.service import serve

if __name__ == "__main__":
    run("gridmanager", serve)
