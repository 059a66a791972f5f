"""Checking rows against Django models, and saving them. It needs the `django` extra."""

from phaser.optional import optional

optional("django", "django")

from phaser.django.from_model import columns_from_model  # noqa: E402
from phaser.django.model_column import ModelColumn  # noqa: E402
from phaser.django.save import save_to_model  # noqa: E402

__all__ = ["ModelColumn", "columns_from_model", "save_to_model"]
