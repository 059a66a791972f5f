"""Contracts as files: YAML, our own spelling, JSON Schema and the Open Data Contract Standard."""

from phaser.contracts.files.columns import columns_from_dicts, columns_to_dicts
from phaser.contracts.files.odcs_write import to_odcs
from phaser.contracts.files.spelling import our_spelling
from phaser.contracts.files.yaml_file import load_yaml

__all__ = ["columns_from_dicts", "columns_to_dicts", "load_yaml", "our_spelling", "to_odcs"]
