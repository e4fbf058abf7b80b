"""The vocabulary of the synthetic family shop."""

from typing import NamedTuple

DEPARTMENTS = ("Feeding", "Sleep", "Outdoors", "Building", "Music", "Books", "Arts & Crafts", "Clothing")


class Stage(NamedTuple):
    low: float  # years
    high: float
    label: str
    products: tuple[str, ...]  # one for each department


STAGES = (
    Stage(0, 0.5, "0-6 months", ("bottle", "swaddle", "pram liner", "play gym", "rattle", "cloth book", "handprint kit", "bodysuit")),
    Stage(0.5, 1, "6-12 months", ("bib", "sleep sack", "sun shade", "stacker", "shaker", "bath book", "sensory mat", "romper")),
    Stage(1, 2, "12-24 months", ("sippy cup", "night light", "push walker", "shape sorter", "drum", "board book", "crayon set", "cardigan")),
    Stage(2, 4, "2-4 years", ("plate", "pillow", "tricycle", "train set", "xylophone", "picture book", "easel", "raincoat")),
    Stage(4, 7, "4-7 years", ("lunch box", "duvet", "scooter", "marble run", "ukulele", "story book", "paint set", "backpack")),
    Stage(7, 12, "7-12 years", ("flask", "alarm clock", "skateboard", "robot kit", "keyboard", "atlas", "pottery wheel", "hoodie")),
)  # fmt: skip
BRANDS = ("Larkfen", "Pipwhistle", "Oakmoth", "Tumblewren", "Fernjoy", "Mossbell", "Quillby", "Dewlark")
COLOURS = ("Red", "Sage", "Navy", "Mustard", "Coral", "Grey", "Teal", "Lilac", "Cream", "Rainbow")


class Topic(NamedTuple):
    aspects: tuple[str, ...]
    praise: tuple[str, ...]
    blame: tuple[str, ...]


TOPICS = {
    "Quality": Topic(
        ("quality", "build", "workmanship", "construction", "finish"),
        ("excellent", "sturdy", "solid", "durable", "superb"),
        ("flimsy", "poor", "shoddy", "weak", "disappointing"),
    ),
    "Price": Topic(
        ("price", "cost", "value", "price tag"),
        ("fair", "reasonable", "affordable", "great", "unbeatable"),
        ("steep", "too high", "ridiculous", "unreasonable"),
    ),
    "Size": Topic(
        ("size", "fit", "length", "height"),
        ("perfect", "just right", "generous", "ideal"),
        ("too small", "too big", "awkward", "wrong"),
    ),
    "Material": Topic(
        ("material", "fabric", "plastic", "wood", "cotton"),
        ("soft", "smooth", "thick", "pleasant"),
        ("scratchy", "thin", "rough", "brittle"),
    ),
    "Design": Topic(
        ("design", "color", "pattern", "look"),
        ("cute", "beautiful", "adorable", "cheerful", "lovely"),
        ("dull", "ugly", "garish", "boring"),
    ),
    "Delivery": Topic(
        ("delivery", "shipping", "packaging"),
        ("fast", "quick", "careful", "flawless"),
        ("slow", "late", "careless", "terrible"),
    ),
}
# An opinion as a clause. {word} agrees with the verdict; {opposite} is denied.
CLAUSES = (
    "the {aspect} is {word}",
    "the {aspect} was honestly {word}",
    "I found the {aspect} {word}",
    "the {aspect} seems {word}",
    "we thought the {aspect} was {word}",
    "the {aspect} is not {opposite}",
    "the {aspect} isn't {opposite} at all",
)
OWN_CHILD = (
    "My {child} is {age} old and uses this {product} every day.",
    "I bought this {product} for my {child}, now {age} old.",
    "Our {child} is {age} old now.",
    "We got the {product} for our {child}, who is {age} old.",
)
# Sentences that say nothing of the writer's child's age, though some look as if they did.
ASIDES = (
    "We ordered this {product} after a friend showed us hers.",
    "This is our second {product} from this shop.",
    "We have had it for 3 weeks.",
    "Our last {product} lasted 2 years.",
    "The {product} came on a Tuesday.",
    "My neighbor's 5 year old had a go too.",
    "It lives in the car most days.",
)
HEADLINES = ("Would not buy again", "Not for us", "Mixed feelings", "Happy with it", "Love it!")  # by rating
