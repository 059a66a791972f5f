"""Pipelines declared in YAML files. They become the same nodes as a `Pipeline` subclass's."""

from phaser.pipeline.yaml.pipeline import YamlPipeline

__all__ = ["YamlPipeline"]
