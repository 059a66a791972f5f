"""Quality rules: measurements of a whole batch, reported apart from what happens to rows."""

from phaser.quality.custom import CustomRuleResult, register_custom_rule
from phaser.quality.evaluate import evaluate_quality, unprocessed_report
from phaser.quality.rule import QualityRule, quality_rules
from phaser.quality_report import Outcome, QualityReport, quality_summary

__all__ = [
    "CustomRuleResult",
    "Outcome",
    "QualityReport",
    "QualityRule",
    "evaluate_quality",
    "quality_rules",
    "quality_summary",
    "register_custom_rule",
    "unprocessed_report",
]
