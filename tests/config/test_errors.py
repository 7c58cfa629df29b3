"""Each invalid config raises one specific error before any job starts."""

import re

import pytest

from lowmt.errors import LowmtError
from project import build_plan, write_rows

RECIPE_ERRORS = {
    "budjet: 5m": "my.yaml: `budjet` is not a valid key. Did you mean `budget`?",
    "budgte:": "budgte has no value. Set one, or remove the key. Did you mean `budget`?",
    "sizes: {tiny: null}": "my.yaml: sizes",
    "corpora: {clean: {filters: [{alignment: false}]}}": "expected a mapping of keys to values, not `False`",
    "models: {baseline: none}": "not `none`. To delete it, write `null`",
    "recipe: auto\nmodels:": "models has no value. To train nothing, write `models: {baseline: null}`",
    "budget: 20": "my.yaml: budget: `20` is not a time such as `20m`",
    "models: {baseline: {lr: 0.001}}": "`lr` is not a valid key. For fairseq's option, use `learning_rate`.",
    "models: {baseline: {max-tokens: 4096}}": "For fairseq's option, use `batch_tokens`.",
    "models: {baseline: {--update-freq: 2}}": "For fairseq's option, use `accumulate`.",
    "models: {baseline: {max_epoch: 9}}": "use `updates`. It counts updates, not epochs.",
    "models: {baseline: {arch: transformer}}": "use `size` at the top level. `size: paper` is Transformer-base",
    "models: {baseline: {fp16: true}}": "so remove it. lowmt selects the precision",
    "systems: {s: {model: baseline, lenpen: 0.6}}": "For fairseq's option, use `length_penalty`.",
    "encoder_embed_dim: 512": "For fairseq's option, use `width` under `models.<name>`.",
    "size: smal": "my.yaml: size: `smal` is not a valid value. Did you mean `small`?",
    "recipe: basline": "Did you mean `baseline`?",
    "final: basline": "final: there is no `basline`. Did you mean `baseline`?",
    "models: [a": "cannot be read as YAML",
    "models: {baseline: {updats: 5}}": "my.yaml: models.baseline: `updats` is not a valid key. Did you mean `updates`?",
    "models: {baseline: {dropout: 2}}": "models.baseline.dropout: This should be less than 1, but it is `2`.",
    "models: {baseline: {heads: 3}}": "`width` (128) must be a multiple of `heads` (3)",
    "models: {basline: null}": "models.basline: the recipe has no such node to delete. Did you mean `baseline`?",
    "models: {basline: {seed: 2}}": "models.basline.data: a model needs `data`",
    "models: {copy: {like: baseline}}": "models.copy: a system has this name already",
    "models: {b: {like: basline}}": "models.b.like: there is no `basline`. Did you mean `baseline`?",
    "models: {b: {data: clen}}": "models.b.data: there is no `clen`. Did you mean `clean`?",
    "models: {b: {data: test}}": "`test` is an evaluation set, so it cannot be training data",
    "models: {b: {data: clean, init: basline}}": "models.b.init: there is no `basline`. Did you mean `baseline`?",
    "models: {b: {data: clean, init: c}, c: {data: clean, init: b}}": "b -> c -> b is a cycle",
    "models: {b: {data: clean, init: baseline, width: 64}}": "models.b.width: its parent has 128",
    "models: {b: {data: clean, directions: en-xy}}": "Add them under `data.train`. Did you mean `en-xx`?",
    "models: {b: {path: nowhere}}": "contains no lowmt model",
    "models: {b: {path: nowhere, seed: 2}}": "models.b.seed: a model from a `path` is trained already",
    "models: {baseline: {per: direction}, b: {data: clean, init: baseline, per: pair}}": "has no single model",
    "models: {baseline: {directions: en-xx}}": "final: none of its systems translates xx-en",
    "vocabularies: {own: {from: clean}}\nmodels: {b: {data: clean, init: baseline, vocabulary: own}}": (
        "models.b.vocabulary: `own` is not the vocabulary of its parent, which has `joint`"
    ),
    "systems: {s: {beam: 2}}": "systems.s: a system needs a `model`, or else another system to `correct`",
    "systems: {s: {correct: baseline, beam: 2}}": "systems.s.beam: `correct` takes no other key",
    "systems: {s: {correct: baseline}, t: {correct: s}}": "`s` is corrected from the dev references already",
    "systems: {s: {correct: baseline}}\ncorpora: {c: {from: clean, translate: forward, with: s}}": (
        "corpora.c.with: `s` applies corrections learned from dev references, and would leak them into training data. "
        "Use `baseline`."
    ),
    "systems: {s: {model: basline}}": "systems.s.model: there is no `basline`",
    "corpora: {a: {from: trian}}": "corpora.a.from: there is no `trian`. Did you mean `train`?",
    "corpora: {a: {from: a}}": "a -> a is a cycle",
    "corpora: {a: {filters: [rules]}}": "corpora.a: the key `from` is missing",
    "corpora: {clean: {filters: [alignmnet]}}": "`alignmnet` is not a filter. Did you mean `alignment`?",
    "corpora: {clean: {filters: [{labse: {keep: 0.5, threshold: 0.7}}]}}": "Set `threshold` or `keep`, not both",
}
SOURCE_ERRORS = [
    ("trian.tsv", "data.train.en-xx: there is no file .*trian.tsv. Did you mean `train.tsv`?"),
    (["a.en", "a.xx"], "a.en has one column, so it contains one language"),
    ("~data/a.tsv", "there is no file"),
    ("https://[x/a.tsv", "this is not a valid URL"),
    ({"path": "train.tsv", "sha256": {"en": "0"}}, "one checksum for each file"),
    ({"en": "train.tsv"}, "`xx` is missing"),
    ({"en": "a.en", "xxx": "a.xx"}, "`xxx` is not one of its languages. Did you mean `xx`?"),
    ({"en": "a.en", "xx": "a.xx", "kind": "noisy"}, "`kind` needs the long form"),
    ({"en": "a.en", "xx": "a.en"}, "both languages name a.en"),
    ({"en": "a.en", "xx": "a.xx"}, "a.en has 2 lines and a.xx has 1"),
    ({"en": "*.en", "xx": "*.xx"}, "b.xx has no matching file"),
    ({"path": "train.tsv", "kind": "noisey"}, "Did you mean `noisy`?"),
    ({"path": "train.tsv", "kind": "noisy"}, "no trusted source to hold out a dev set from"),
    ({"path": "train.tsv", "encoding": "klingon"}, "`klingon` is not a text encoding"),
    ({"path": "train.tsv", "sha256": "0" * 64}, "does not match its `sha256:`"),
    ({"path": "train.tsv", "split": "sentences"}, "would misalign the two sides"),
    ({"path": "train.tsv", "name": "clean"}, "a corpus is named `clean` already"),
]


@pytest.mark.parametrize("text", RECIPE_ERRORS)
def test_invalid_recipe_raises_error(text):
    with pytest.raises(LowmtError, match=re.escape(RECIPE_ERRORS[text])):
        build_plan(text)


@pytest.mark.parametrize(("source", "message"), SOURCE_ERRORS)
def test_invalid_source_raises_error(source, message):
    for name, rows in {"a.en": 2, "a.xx": 1, "b.xx": 1}.items():
        write_rows(name, [("text",)] * rows)
    with pytest.raises(LowmtError, match=message):
        build_plan(data={"train": {"en-xx": source}})


def test_direction_with_hyphenated_region_suggests_underscore():
    with pytest.raises(LowmtError, match="takes an underscore"):
        build_plan(directions=["en-pt-BR"])


def test_pair_listed_in_both_directions_raises_error():
    with pytest.raises(LowmtError, match="a pair serves both directions"):
        build_plan(data={"train": {"en-xx": "train.tsv", "xx-en": "train.tsv"}})


def test_each_invalid_key_is_reported_once_at_the_node_that_sets_it():
    text = "fp16: true\nmodels: {baseline: {lr: 1, max-update: 9}, other: {like: baseline, lenpen: 1}}"
    with pytest.raises(LowmtError) as raised:
        build_plan(text)
    assert [line.partition(" is not")[0] for line in str(raised.value).splitlines()] == [
        "my.yaml: `fp16`",
        "my.yaml: models.baseline: `lr`",
        "my.yaml: models.baseline: `max-update`",
        "my.yaml: models.other: `lenpen`",
    ]
