"""The parameters of `augment`. It works on a collection, so it is no step of a table's recipe."""

from typing import ClassVar

from pydantic import BaseModel, ConfigDict, Field


class Augment(BaseModel):
    """Balance an image collection's training classes with varied copies of their images."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: ClassVar[str] = "augment"

    target: int | None = Field(
        None, ge=1, le=10**6, description="The images, or boxes, to bring each class to. By default, the largest's."
    )
    most_copies: int = Field(20, ge=1, le=100, description="The most copies of any one image.")
    flip: bool = Field(True, description="Mirror left and right. Turn it off for writing and signs.")
    turn: bool = Field(False, description="Also make quarter turns, for pictures that have no up.")
    seed: int = Field(0, ge=0, lt=2**32, description="The same seed gives the same copies.")
