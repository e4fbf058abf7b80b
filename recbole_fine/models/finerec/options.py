"""FineRec's options. Their defaults are in properties/models/FineRec.yaml."""

from typing import Literal

from pydantic import Field

from recbole_fine.models.options import ModelOptions

Weighting = Literal["softmax", "ratio", "sum", "degree"]


class FineRecOptions(ModelOptions, title="FineRec"):
    attribute_size: int = Field(gt=0, description="The paper's d: the width of a vector under one attribute.")
    min_blocks: int = Field(
        gt=0, description="With fewer attributes, blocks without a graph fill up to this."
    )
    recent_items: int = Field(
        gt=0, description="The paper's l: the last items that make the recent interest."
    )
    max_neighbours: int = Field(ge=0, description="Two-hop neighbours kept for each user and item.")
    whole_reviews: bool = Field(description="One graph of whole reviews in place of one for each attribute.")
    use_opinions: bool = Field(description="Add the opinions' vectors to the messages of equations 1 and 3.")
    edge_weights: Weighting = Field(description="How equations 2 and 4 weigh a node's edges.")
    fusion: Literal["interaction", "mlp"] = Field(description="Equations 7 and 8, or an MLP in their place.")
    hide_targets: bool = Field(description="Take a batch's target edges out of the graphs.")
    dropout_prob: float = Field(ge=0, lt=1, description="Dropout on the query of equation 10.")
    reg_weight: float = Field(ge=0, description="L2 penalty on all weights, against the sum of all losses.")
    averaged_epochs: float = Field(
        ge=0, description="Score with the weights' mean over about so many epochs."
    )
    mixed_precision: bool = Field(description="Train with bfloat16 products on a CPU that has them.")
