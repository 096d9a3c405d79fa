"""The `twinnet` command: it parses, calls the other packages and prints."""

from twinnet_cli._main import main

__all__ = ["main"]
