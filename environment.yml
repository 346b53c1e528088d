# Snakemake is not on conda-forge, so pip installs the project at the pinned versions.
name: fourfold
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python >=3.11,<3.14
  - pandoc # optional: for Word and LaTeX
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .
