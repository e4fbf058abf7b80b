"""What a run found: the content of `results.json`. It names no user."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from recbole_fine.age.findings import AgeFindings
from recbole_fine.run_folder import FORMAT_VERSION


class Epoch(BaseModel):
    epoch: int
    seconds: float  # since training began
    loss: float | None
    valid: float | None  # the validation metric, on the epochs that measured it


class Seconds(BaseModel):
    fit: float  # with its validations, and the refit if there is one
    evaluate: float  # the test


class Run(BaseModel):
    """One model with one seed."""

    model: str
    seed: int
    age_filter: bool = False
    valid: dict[str, float]
    test: dict[str, float]
    seconds: Seconds
    chosen: dict[str, Any] = {}  # the settings that validation chose
    epochs: int = 0  # to reach the weights that were kept
    curve: list[Epoch] = []


class Failure(BaseModel):
    model: str
    seed: int
    error: str


class Row(BaseModel):
    """One line of the table: a model's test figures over its seeds."""

    model: str
    age_filter: bool
    seeds: int
    mean: dict[str, float]
    spread: dict[str, float]  # the sample standard deviation; empty with one seed
    fit_seconds: float
    against: str | None = None  # the row that this one is tested against
    p_values: dict[str, float] = {}  # two-sided paired t-test over users, corrected by Holm's method

    @property
    def name(self) -> str:
        return f"{self.model} + age filter" if self.age_filter else self.model


class Group(BaseModel):
    """Test users with histories of like length, or with held-out items of like popularity."""

    label: str
    users: int
    mean: dict[str, float]  # the breakdown's metric, by row name


class Breakdown(BaseModel):
    by: str
    metric: str
    groups: list[Group]


class Protocol(BaseModel):
    name: str  # fair or recbole
    split: str
    exclude_seen: bool | None  # None under RecBole's protocol, where it depends on the model
    refit: bool
    valid_metric: str
    valid_metric_bigger: bool = True  # whether more of it is better
    seeds: list[int]
    tune: int
    ties: str = "file"
    split_ratio: tuple[float, float, float] | None = None
    min_rating: float | None = None
    age_method: str | None = None
    test_users: int | None = None
    tied_share: float | None = None  # of test users whose held-out review has the time of the one before


class Results(BaseModel):
    format_version: int = FORMAT_VERSION
    dataset: str
    synthetic: bool
    protocol: Protocol
    runs: list[Run]
    failures: list[Failure]
    rows: list[Row]
    breakdowns: list[Breakdown]
    ages: AgeFindings | None = None
    command: list[str] | None
    versions: dict[str, str]
    folder: Path = Field(Path(), exclude=True)

    def table(self) -> str:
        """The table, for a terminal."""
        from recbole_fine.experiment.tables import terminal_table

        return terminal_table(self)
