# torch, FAISS, LaBSE, TensorBoard and ONNX export. The post-deploy script patches fairseq and builds it with the compiler.
# A CUDA run uses nmt-cuda.yaml, a copy in which to replace the build of torch. Identical files share one environment.
channels:
  - conda-forge
dependencies:
  - python=3.14
  - cxx-compiler
  - pip
  - pip:
      - bitarray==3.13.2
      - ctranslate2==4.9.6
      - faiss-cpu==1.16.1
      - hydra-core==1.3.8
      - numpy==2.6.0
      - omegaconf==2.3.1 # hydra-core requires omegaconf<2.4
      - onnx==1.24.0
      - onnxruntime==1.32.0
      - onnxscript==0.7.2
      - polars==2.2.0
      - pydantic==2.14.4
      - pytest==9.2.0
      - regex==2027.1.8
      - sacrebleu==2.6.0
      - sentence-transformers==6.4.0
      - sentencepiece==0.2.3
      - sentencex==1.0.32
      - tensorboard==2.22.0
      - torch==2.16.0
      - tqdm==4.70.2
      - transformers==5.27.1
      - xxhash==4.1.0
