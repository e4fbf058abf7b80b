"""The options of a run that are ours. All others are RecBole's, or a model's."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field, PositiveFloat, field_validator

from recbole_fine.age.options import AgeOptions

DEFAULT_MODEL = "FineRecPlus"


class RunOptions(AgeOptions):
    output: Path | None = Field(None, description="The run folder. By default a new one under runs/.")
    resume: bool = Field(False, description="Carry on an interrupted run of the same command.")
    seeds: int = Field(1, ge=1, description="Run each model with this many seeds, counting up from --seed.")
    ablations: bool = Field(False, description="Add each model's ablations to the table.")
    tune: int = Field(0, ge=0, description="Optuna trials on validation for each model.")
    protocol: Literal["fair", "recbole"] = Field(
        "fair", description="fair: one split and masking for all models. recbole: stock RecBole's numbers."
    )
    split: Literal["leave_one_out", "ratio", "time"] = Field(
        "leave_one_out",
        description="Hold out each user's last reviews, a share of them, or all after a date.",
    )
    split_ratio: tuple[PositiveFloat, PositiveFloat, PositiveFloat] = Field(
        (0.8, 0.1, 0.1), description="The shares of training, validation and test, for ratio and time."
    )
    ties: Literal["file", "shuffle"] = Field("file", description="The order of a user's reviews of one time.")
    exclude_seen: bool | None = Field(
        None,
        description="Leave a user's earlier items out of the list. By default, unless the data has repeats.",
    )
    min_rating: float | None = Field(None, description="Held-out reviews rated lower are not relevant.")
    refit: bool = Field(False, description="Before the test, train again with the validation reviews.")
    fit_all: bool = Field(False, description="After the test, train the saved model on all reviews.")
    age_filter: bool = Field(False, description="Report each model with and without the age filter.")

    @field_validator("split_ratio", mode="before")
    @classmethod
    def _check_three_shares(cls, shares: Any) -> Any:
        if not isinstance(shares, list | tuple) or len(shares) != 3:
            raise ValueError("give the shares of training, validation and test, as in 0.8,0.1,0.1")
        return shares
