"""Run a command of stock fairseq on current Python and torch. Usage: python -m <this module> COMMAND [ARGUMENT ...]"""

import ast
import multiprocessing
import sys
from importlib import import_module

from fairseq import checkpoint_utils, utils
from fairseq.modules.transformer_layer import TransformerEncoderLayerBase
from omegaconf import OmegaConf

from lowmt.errors import LowmtError
from lowmt.models.transformer.fairseq_loading import load_checkpoint

# At module level, so that it also applies to the processes that fairseq spawns for several GPUs.
checkpoint_utils.load_checkpoint_to_cpu = load_checkpoint
utils.eval = ast.literal_eval  # shadows the builtin in `eval_str_list`, `eval_str_dict` and `eval_bool`
OmegaConf.clear_resolver("oc.env")  # a stored interpolation could copy an environment variable into the log
# The fused kernel of a post-norm encoder layer raises an error for a padded batch on current torch.
TransformerEncoderLayerBase.can_use_fastpath = property(lambda _: False, lambda *_: None)
multiprocessing.set_start_method("fork", force=True)  # the default when fairseq was released

if __name__ == "__main__":
    try:
        import_module(f"fairseq_cli.{sys.argv.pop(1)}").cli_main()
    except LowmtError as error:
        sys.exit(str(error))
