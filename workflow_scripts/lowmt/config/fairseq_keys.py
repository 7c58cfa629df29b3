"""Translate the names of fairseq's options into hints about lowmt's keys."""

from collections.abc import Collection

MODEL, SYSTEM, VOCABULARY = (
    "under `models.<name>`",
    "under `models.<name>` or `systems.<name>`",
    "under `vocabularies.<name>`",
)
TOP_LEVEL = "at the top level"
# Each of lowmt's keys, its location, and fairseq's options for it.
EQUIVALENTS = [
    ("learning_rate", MODEL, "lr"),
    ("schedule", MODEL, "lr_scheduler"),
    ("warmup", MODEL, "warmup_updates"),
    ("updates", MODEL, "max_update max_epoch total_num_update"),
    ("batch_tokens", MODEL, "max_tokens batch_size max_sentences"),
    ("accumulate", MODEL, "update_freq"),
    ("validate_every", MODEL, "validate_interval validate_interval_updates save_interval save_interval_updates"),
    ("average", MODEL, "keep_best_checkpoints num_update_checkpoints num_epoch_checkpoints"),
    ("width", MODEL, "encoder_embed_dim decoder_embed_dim"),
    ("ffn", MODEL, "encoder_ffn_embed_dim decoder_ffn_embed_dim"),
    ("heads", MODEL, "encoder_attention_heads decoder_attention_heads"),
    ("init", MODEL, "finetune_from_model restore_file"),
    ("temperature", MODEL, "sampling_temperature"),
    ("rdrop", MODEL, "reg_alpha"),
    ("dropout", MODEL, "dropout"),
    *((key, MODEL, key) for key in ["encoder_layers", "decoder_layers", "label_smoothing", "weight_decay"]),
    *((key, MODEL, key) for key in ["optimizer", "patience", "seed"]),
    ("beam", SYSTEM, "beam"),
    ("length_penalty", SYSTEM, "lenpen"),
    ("no_repeat", SYSTEM, "no_repeat_ngram_size"),
    ("size", VOCABULARY, "nwordssrc nwordstgt"),
    ("size", TOP_LEVEL, "arch"),
    ("budget", TOP_LEVEL, "stop_time_hours"),
    ("directions", TOP_LEVEL, "source_lang target_lang lang_pairs"),
    ("train", "under `data`", "trainpref"),
    ("dev", "under `data`", "validpref"),
    ("test", "under `data`", "testpref"),
]
AMBIGUOUS_KEYS = {"size", "directions", "temperature"}  # several sections have them, with different meanings
# What a user must know besides the key: another unit, or the reason that there is no key.
REMARKS = {
    "lr": "A rate from fairseq suits `optimizer: adam`, and the default is `muon`.",
    "arch": "`size: paper` is Transformer-base, and a model's `width`, `ffn`, `heads` and layer counts override it.",
    "max_epoch validate_interval save_interval": "It counts updates, not epochs.",
    "batch_size max_sentences": "It counts tokens, not sentences.",
    "stop_time_hours": "It is the time of the whole run, such as `2h`.",
    "restore_file": "An interrupted training resumes without any key.",
    "attention_dropout activation_dropout relu_dropout": "lowmt has no such dropout: a model's `dropout` applies "
    "only to the residual connections and the embeddings.",
    "criterion": "The loss is cross-entropy with a model's `label_smoothing`.",
    "clip_norm adam_betas adam_eps warmup_init_lr": "Its value is fixed in lowmt.",
    "fp16 bf16 amp memory_efficient_fp16": "lowmt selects the precision for the device.",
    "share_all_embeddings share_decoder_input_output_embed joined_dictionary": "All embeddings are tied by default.",
    "encoder_normalize_before decoder_normalize_before": "The models that lowmt builds are pre-norm.",
    "save_dir": "Choose the run directory with `-d`.",
    "tensorboard_logdir": "Every training writes its events under logs/tensorboard.",
}


def format_fairseq_hint(key: str, valid_keys: Collection[str]) -> str | None:
    """Return a hint if `key` is an option of fairseq, such as `max-tokens`. `valid_keys` are those of its section."""
    option = key.lstrip("-").replace("-", "_")
    remarks = [remark for options, remark in REMARKS.items() if option in options.split()]
    for equivalent, location, options in EQUIVALENTS:
        if option in options.split():
            is_in_section = equivalent in valid_keys and equivalent not in AMBIGUOUS_KEYS
            return " ".join(
                [f"For fairseq's option, use `{equivalent}`{'' if is_in_section else f' {location}'}.", *remarks]
            )
    return " ".join(["It is an option of fairseq, so remove it.", *remarks]) if remarks else None
