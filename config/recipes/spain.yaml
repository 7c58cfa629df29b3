# HW-TSC's system for WMT24's task on the low-resource languages of Spain. docs/papers.md maps the paper to these nodes.
corpora:
  clean: {from: train, filters: [rules, alignment]}
  mono_clean: {from: mono, filters: [rules, language]}
  similar: {from: clean, filters: [{labse: 0.7}]}
  forward_translated: {from: mono_clean, translate: forward, with: baseline, filters: [rules], effort: 0.15}
  rule_based: {like: forward_translated, with: apertium}
  backtranslated: {like: forward_translated, translate: back, with: backward}
  transductive: {from: [dev, test], translate: forward, with: [denoised, denoised_2, denoised_3], transductive: true}
vocabularies:
  joint: {from: [clean, mono_clean]}
models:
  one_to_many: {data: {clean: 1}, temperature: 2, rdrop: 5}
  many_to_one: {like: one_to_many, directions: reversed}
  baseline: {init: one_to_many, per: direction, data: {clean: 1}, rdrop: 5, effort: 0.3}
  backward: {like: baseline, init: many_to_one, directions: reversed}
  augmented:
    {like: baseline, init: baseline, data: {clean: 1, forward_translated: 1, rule_based: 1, backtranslated: 1}, effort: 0.8}
  denoised: {like: augmented, data: {similar: 1, forward_translated: 1, rule_based: 1, backtranslated: 1}}
  denoised_2: {like: denoised, seed: 2}
  denoised_3: {like: denoised, seed: 3}
  tel: {like: baseline, init: [denoised, denoised_2, denoised_3], data: {transductive: 1}, learning_rate: 0.0002, effort: 0.15}
final: tel
sizes:
  paper:
    architecture: {encoder_layers: 25, decoder_layers: 6, width: 1024, ffn: 4096, heads: 16}
    training: {batch_tokens: 4096, accumulate: 8, validate_every: 1000}
