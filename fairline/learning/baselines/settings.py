"""What a search for a baseline is asked to do."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from fairline.learning.baselines.ranges import BLEND, checked_members, checked_parameters

Family = Literal["linear", "tree", "forest", "boosting", "mlp", "gru", "lstm", "autoencoder", "combinatorial", "blend"]
Task = Literal["classification", "regression", "disaggregation"]


class Search(BaseModel):
    """Find how well one column can be predicted from the others."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    target: str = Field(description="The column to predict.")
    features: list[str] | None = Field(None, description="The columns to predict it from. By default, all others.")
    mode: Literal["quick", "auto", "manual"] = Field(
        "quick", description="quick tries up to 50 models, auto up to 200, and manual the one that you describe."
    )
    seconds: float | None = Field(
        None, ge=1, le=3600, description="The time budget. By default 30 seconds in quick mode, and otherwise 300."
    )
    families: list[Family] | None = Field(
        None, description="The kinds of model to try. By default, all that suit the data. Manual mode takes one."
    )
    parameters: dict[str, Any] = Field({}, description="In manual mode, the model's parameters by name.")
    task: Task | None = Field(None, description="The kind of problem. By default, judged from the target.")
    ordered: bool | None = Field(
        None, description="Whether the rows are a sequence. By default, they are if a column of dates is in order."
    )
    window: int | None = Field(
        None, ge=1, le=1024, description="How many rows of a sequence a model sees at once. 1 turns windows off."
    )
    holdout: float = Field(0.2, ge=0.05, le=0.5, description="The share of the rows kept aside for the score.")
    seed: int = Field(0, ge=0, lt=2**31, description="For the split, and the models that draw at random.")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.target in (self.features or []):
            raise ValueError("the target cannot also be a feature")
        if self.ordered is False and ((self.window or 1) > 1 or self.task == "disaggregation"):
            raise ValueError("windows and disaggregation need ordered rows")
        if self.mode != "manual":
            if self.parameters:
                raise ValueError("parameters are for manual mode")
            if self.families and set(self.families) == {BLEND}:
                raise ValueError("a blend needs other families to be made of")
        elif not self.families or len(self.families) > 1:
            raise ValueError("manual mode takes exactly one family")
        elif self.families == [BLEND]:
            checked_members(self.parameters)
        else:
            checked_parameters(self.families[0], self.parameters)
        return self

    @property
    def budget(self) -> float:
        return self.seconds or (30 if self.mode == "quick" else 300)

    @property
    def trials(self) -> int:
        return 50 if self.mode == "quick" else 200

    @property
    def patience(self) -> int:
        """The epochs without gain after which a network stops."""
        return 5 if self.mode == "quick" else 15
