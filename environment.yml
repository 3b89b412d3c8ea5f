# For `conda env create -f environment.yml` in the root of a clone, and for `snakemake --sdm conda`.
name: edgemark
channels:
  - conda-forge
dependencies:
  - python>=3.11,<3.14
  - backports.zstd>=1.0
  - fonttools>=4.50
  - h5py>=3.11
  - jinja2>=3.1
  - jsonschema>=4.20
  - llvmlite>=0.46,<0.51
  - matplotlib-base>=3.9
  - networkx>=3.4
  - numba>=0.64,<0.69
  - numpy>=2.4.5
  - packaging>=24
  - pandas>=2.3.3
  - psutil>=6.0
  - pyarrow>=18
  - pyyaml>=6.0
  - requests>=2.32
  - rich>=14.1
  - scikit-learn>=1.5
  - scipy>=1.15
  - threadpoolctl>=3.5
  - typer>=0.16
  - urllib3>=2
  # Rivals
  - gensim>=4.4
  - networkit>=11.2
  - pymetis>=2025.2.1
  - pynndescent>=0.5.13
  - python-graphblas>=2025.2
  - python-igraph>=0.11
  - rustworkx>=0.18
  - pip
  # pip adds what conda-forge lacks, such as Snakemake, and what it has under a name that pip does not see: MPICH and FAISS.
  - pip:
      - --editable .[rivals]
