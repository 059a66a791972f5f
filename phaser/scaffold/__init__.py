"""A first pipeline or contract, written from a file."""

from phaser.scaffold.contract import as_contract
from phaser.scaffold.draft import Draft, draft_of
from phaser.scaffold.python import as_python

__all__ = ["Draft", "as_contract", "as_python", "draft_of"]
