"""The vocabulary of the synthetic family shop."""

from typing import NamedTuple

# Each stage of childhood, and the age in years at which it ends.
STAGES = {
    "0-6 months": 0.5,
    "6-12 months": 1,
    "12-24 months": 2,
    "2-4 years": 4,
    "4-7 years": 7,
    "7-12 years": 12,
}
# Each department's product for each stage.
DEPARTMENTS = {
    "Feeding": ("bottle", "bib", "sippy cup", "plate", "lunch box", "flask"),
    "Sleep": ("swaddle", "sleep sack", "night light", "pillow", "duvet", "alarm clock"),
    "Outdoors": ("pram liner", "sun shade", "push walker", "tricycle", "scooter", "skateboard"),
    "Building": ("play gym", "stacker", "shape sorter", "train set", "marble run", "robot kit"),
    "Music": ("rattle", "shaker", "drum", "xylophone", "ukulele", "keyboard"),
    "Books": ("cloth book", "bath book", "board book", "picture book", "story book", "atlas"),
    "Arts & Crafts": ("handprint kit", "sensory mat", "crayon set", "easel", "paint set", "pottery wheel"),
    "Clothing": ("bodysuit", "romper", "cardigan", "raincoat", "backpack", "hoodie"),
}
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
