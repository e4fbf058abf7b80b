"""The English that ages are written in. Word classes are regular expressions over lower-case text."""

YEARS_IN = {"day": 1 / 365.25, "week": 1 / 52, "month": 1 / 12, "year": 1.0}

_SHORT_UNITS = {
    "day": "day days",
    "week": "week weeks wk wks",
    "month": "month months mo mos mon mons mth mths mnth mnths m",
    "year": "year years yr yrs y",
}
UNITS = {spelling: unit for unit, spellings in _SHORT_UNITS.items() for spelling in spellings.split()}

_COUNTING = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth"
NUMBERS = {word: value for value, word in enumerate(_COUNTING.split())} | {
    word: 10 * tens for tens, word in enumerate(_TENS.split(), start=2)
}
ORDINALS = {word: value for value, word in enumerate(_ORDINALS.split(), start=1)}
FRACTIONS = {"half": 0.5, "1/2": 0.5, "½": 0.5, "1/4": 0.25, "¼": 0.25, "3/4": 0.75, "¾": 0.75}


def any_of(alternatives: str) -> str:
    """A pattern for any of the space-separated alternatives, in which `_` stands for a space."""
    return "(?:" + "|".join(alternatives.split()).replace("_", " ") + ")"


NUMBER_WORD = f"(?:{any_of(_TENS)}(?:[ -]{any_of(' '.join(_COUNTING.split()[1:10]))})?|{any_of(_COUNTING)})"
WORD = "[a-z0-9']+"

OFFSPRING = any_of("sons? daughters? daugh?t[a-z]* daught?er dd ds lo twins? triplets youngest oldest eldest")
YOUNGSTER = any_of(
    """baby babies babe child children kids? kiddos? kiddies? boys? girls? toddlers? tots? infants? newborns?
    preemies? preschoolers? teens? teenagers? munchkins? princess first_?born guys?
    (?:little|lil|young|younger|older)_(?:ones?|man|lady|dude)"""
)
RELATIVE = any_of(
    """gran[d_]*(?:sons?|d?aught[a-z]*|child|children|kids?|bab[a-z]+|girls?|boys?|twins) grands
    god_?(?:sons?|daughters?|child) n[ie]{2}ces? nephews? cousins? students? pupils?"""
)
SIBLING = any_of("sisters? brothers? siblings?")
CHILD = f"(?:{OFFSPRING}|{YOUNGSTER}|{RELATIVE}|{SIBLING})"
CHILDREN = any_of("[a-z]*(?:kids|sons|daughters|children) kiddos boys girls nieces nephews")
ACQUAINTANCE = any_of(
    "[a-z]*friend neighbou?r co_?worker colleague sister brother cousin in_law relative boss someone somebody"
)
PET = any_of(
    """dogs? doggy pup pups puppy puppies cats? kitty kittens? pets? parrots? rabbits? ferrets? horses? lab
    labrador retrievers? terriers? spaniels? shepherds? poodles? beagles? chihuahuas? yorkies? dachshunds?
    pugs? bulldogs? pit_?bulls? boxers? husky collies? maltese shih_?tzus? mutt"""
)
THING = any_of(
    """house home apartment car van suv truck model unit product item stroller crib bassinet mattress pump
    monitor furniture carpet couch batter(?:y|ies) technology design computer laptop phone tv camera machine
    stock cheese wine whiske?y scotch restaurant business company building"""
)

# Words that may stand between a cue and its number: "is *now just over* 2".
HEDGE = any_of(
    r"""about abt almost around approx(?:imately|\.)? roughly nearly near barely only just now currently
    already still not yet quite even over under like maybe probably also both all exactly a_(?:little|bit)
    well close_to less_than more_than at_least going_on approaching nearing pushing shy_of either right
    recently actually really soon then"""
)
BOUGHT = any_of(
    """bought buy(?:ing)? purchas(?:ed|e|ing) order(?:ed|ing) got gotten rec[ie]{2}ved gave given gift(?:ed)?
    present picked_(?:this|it)_up"""
)
PAST_VERB = any_of(
    """[a-z]+[a-df-z]ed (?:was|were|had|did|could|would)(?:n'?t)? got took began bought gave came went
    made kept slept sat fell grew outgrew broke became found threw lost wore held ate drank left thought
    knew said chose stood"""
)
PRESENT_VERB = any_of(
    """(?:is|are)_[a-z]+ed (?:is|are|has|have|does|do)(?:n'?t)? can(?:'?t|not)? am i'm
    (?:he|she|it)'s (?:we|they)'re now still loves? likes enjoys uses plays sits fits sleeps takes holds gets
    wants prefers weighs seems works keeps needs knows finds looks makes hates chews grabs"""
)
# A future, a wish or advice: what follows is nobody's age yet.
UNREAL = any_of(
    """will won'?t [a-z]+'ll should may might you your hop(?:e|ing|efully) plan(?:ning)? recommend(?:ed|s)?
    suggest(?:ed|s)? supposed says? states? going_to most babies"""
)
FITS = any_of(
    """good great perfect better best ideal fine ok okay appropriate suitable suited meant made designed
    intended geared rated recommended labell?ed big small large tall huge tiny little advanced young safe"""
)
