"""Parse, call, print: one module for each command."""

from .commands import app, main

__all__ = ["app", "main"]
