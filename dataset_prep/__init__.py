"""Review files in, RecBole's atomic files out. `dataset_prep.prepare.prepare` is the way in."""
