# DLUT's system for WMT24's low-resource Indic task. docs/papers.md maps the paper to these nodes.
corpora:
  clean: {from: train}
  mono_clean: {from: mono, filters: [rules, language, {perplexity: 7000}]}
  backtranslated:
    {from: mono_clean, translate: back, with: multilingual, directions: from_pivot, beam: 4, length_penalty: 0.8}
vocabularies:
  joint: {from: [clean, mono_clean], type: bpe}
models:
  baseline: {directions: both, data: {clean: 1}}
  denoiser: {task: denoise, data: {mono_clean: 1}, mask: 0.15, swap: 0.5, effort: 0.5}
  multilingual: {init: denoiser, directions: both, data: {clean: 1}}
  augmented: {directions: both, data: {clean: 1, backtranslated: 1}, effort: 1.5}
  specialist: {init: augmented, per: pair, data: {clean: 1}, average: 3, effort: 0.7}
systems:
  knn: {model: specialist, knn: {corpus: clean, k: 32, weight: 0.3, temperature: 100}}
final: knn
sizes:
  paper: {training: {dropout: 0.5, patience: 5}}
