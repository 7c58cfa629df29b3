#!/usr/bin/env bash
set -euo pipefail

export TMPDIR="$CONDA_PREFIX/build"
mkdir -p "$TMPDIR"
trap 'rm -rf "$TMPDIR"' EXIT
cd "$TMPDIR"

python -m pip download --quiet --no-cache-dir --no-deps --no-binary fairseq fairseq==0.12.2
echo "34f1b18426bf3844714534162f065ab733e049597476daa35fffb4d06a92b524  fairseq-0.12.2.tar.gz" | sha256sum --check --quiet
python -m tarfile --extract fairseq-0.12.2.tar.gz
cd fairseq-0.12.2/fairseq

# fairseq is archived. These edits let it import on current Python and torch versions, and change nothing else.
# A dataclass field may no longer default to a mutable object,
sed -i -E 's/^(    \w+: \w+ = )(\w+Config)\(\)$/\1field(default_factory=\2)/
           s/field\(default=(\w+Config)\(\)\)/field(default_factory=\1)/' \
    dataclass/configs.py models/transformer/transformer_config.py
# so hydra must read those defaults from an instance.
sed -i 's/FairseqConfig.__dataclass_fields__\[k\].default/getattr(FairseqConfig(), k)/' dataclass/initialize.py
# torch has dropped TorchScript.
sed -i '/^@torch.jit.script/d' models/model_utils.py
# An optional type now prints as `X | None`.
sed -i 's/typestring.startswith("typing.Optional")/typestring.endswith(" | None")/' dataclass/utils.py
# Python 3.15 has no dataclasses._MISSING_TYPE.
sed -i 's/not isinstance(f.default_factory, _MISSING_TYPE)/callable(f.default_factory)/; s/_MISSING_TYPE, //' \
    dataclass/configs.py dataclass/utils.py

python -m pip install --quiet --no-cache-dir --no-compile --no-deps ..

# Verify the installation, and byte-compile only the modules that jobs import: all of torch would take minutes.
cd "$CONDA_PREFIX"
env -u PYTHONDONTWRITEBYTECODE python -W ignore > /dev/null \
    -c "import ctranslate2, faiss, fairseq.trainer, onnxruntime, onnxscript, torch._dynamo, torch.utils.tensorboard"
