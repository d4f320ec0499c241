"""The settings of a stream's checks. The web process imports them, so they need neither river nor Polars."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Method = Literal["gaussian", "half_space_trees", "lof", "one_class_svm", "absolute_deviation"]
Fill = Literal["off", "previous", "mean", "median", "mode"]
Sensitivity = Literal["off", "low", "medium", "high"]


class Checks(BaseModel):
    """What is checked in each reading of a stream."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    method: Method = Field(default="gaussian", description="How a reading's outlier score is computed.")
    quantile: float = Field(
        default=0.999, gt=0, lt=1, description="A reading is an outlier from this quantile of the earlier scores."
    )
    threshold: float | None = Field(
        default=None, description="A fixed score from which a reading is an outlier. It replaces the quantile."
    )
    fill: Fill = Field(
        default="off", description="Fill a missing value with the previous one, or a statistic of those before it."
    )
    drift_sensitivity: Sensitivity = Field(
        default="medium", description="A higher sensitivity finds smaller shifts, and raises more false alarms."
    )
    volatility_seconds: float = Field(
        default=3600, gt=0, description="How long a reading stays valid. One that arrives later has timeliness 0."
    )
    alpha: float = Field(
        default=0.9, ge=0, le=1, description="The weight that the running timeliness keeps at each new reading."
    )
