# Programs come from conda-forge. Python libraries come from PyPI, at the versions in
# constraints.txt, which the R-less venv uses too.
name: hanabi-analysis
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - r-base=4.5.3
  - r-car=3.1_5
  - r-multcomp=1.4_32
  - r-mvtnorm=1.4_2
  - pip:
      - --constraint constraints.txt
      - --editable .[dev,r]
