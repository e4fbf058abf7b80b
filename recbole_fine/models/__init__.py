"""Our models by name. Each is an ordinary RecBole model, with its defaults in `properties/models`."""

MODELS = {
    "FineRec": "recbole_fine.models.finerec.model:FineRec",
    "FineRecPlus": "recbole_fine.models.finerecplus.model:FineRecPlus",
    "Cooccurrence": "recbole_fine.models.cooccurrence:Cooccurrence",
    "SKNN": "recbole_fine.models.sknn:SKNN",
    "UserKNN": "recbole_fine.models.userknn:UserKNN",
    "ALS": "recbole_fine.models.als:ALS",
}

# These stand in for RecBole's models of the same name, except under --protocol=recbole.
REPLACEMENTS = {
    "Pop": "recbole_fine.models.pop:Pop",
    "ItemKNN": "recbole_fine.models.itemknn:ItemKNN",
}

# The rest are baselines, and a table tests every model against the best of them.
REVIEW_MODELS = ("FineRec", "FineRecPlus")
