"""The `phaser` command."""

from phaser.cli.main import main

__all__ = ["main"]
