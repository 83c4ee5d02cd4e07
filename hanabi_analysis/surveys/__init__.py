"""From ``study.toml``, games and survey files to a study. `assembly` runs the steps in turn."""
