"""The 2017 paper and its R script, computed again on a study, and the claims checked."""
