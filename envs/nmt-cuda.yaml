# nmt.yaml, with FAISS for the GPU. Its set-up script is a link to nmt.post-deploy.sh.
channels:
  - conda-forge
dependencies:
  - python=3.14
  - cxx-compiler
  - pip
  - uv
variables:
  LOWMT_FAISS: faiss-gpu==1.15.1
