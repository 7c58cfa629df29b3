# One model for all directions, trained on the cleaned parallel text.
corpora:
  clean: {from: train, filters: [rules, alignment]}
  mono_clean: {from: mono, filters: [rules, language]}
vocabularies:
  joint: {from: clean}
models:
  baseline: {data: {clean: 1}}
final: baseline
