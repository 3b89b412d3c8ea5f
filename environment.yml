# conda env create -f environment.yml, from the root of a clone. The dependencies are in pyproject.toml.
name: edgemark
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - pip
  - pip:
      - --editable .[test]
