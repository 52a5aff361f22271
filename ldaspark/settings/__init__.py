"""Every setting, declared once. Flags, TOML keys, help lines and range checks derive from here."""

from ldaspark.settings.base import Settings, flag
from ldaspark.settings.groups import (
    InputSettings,
    JobSettings,
    NightlySettings,
    OutputSettings,
    ReportSettings,
    SamplerSettings,
    SteeringSettings,
    TableSettings,
    TextSettings,
)
from ldaspark.settings.jobs import (
    EvaluateSettings,
    InferSettings,
    RefineSettings,
    SelectSettings,
    TrainSettings,
)

__all__ = [
    "EvaluateSettings",
    "InferSettings",
    "InputSettings",
    "JobSettings",
    "NightlySettings",
    "OutputSettings",
    "RefineSettings",
    "ReportSettings",
    "SamplerSettings",
    "SelectSettings",
    "Settings",
    "SteeringSettings",
    "TableSettings",
    "TextSettings",
    "TrainSettings",
    "flag",
]
