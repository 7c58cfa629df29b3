# Sequence-level distillation of the top-level `pretrained` model into a small, fast one. docs/pretrained.md has more.
corpora:
  clean: {from: train, filters: [rules, alignment]}
  mono_clean: {from: mono, filters: [rules, language]}
  teacher_output: {from: [clean, mono_clean], translate: forward, with: pretrained, filters: [rules]}
vocabularies:
  joint: {from: [clean, mono_clean]}
models:
  pretrained: {backend: pretrained, data: {clean: 1}}
  student:
    {data: {clean: 1, teacher_output: 4}, positions: rotary, small_init: true, guidance: 1, copying: 0.1, effort: 0.5}
final: student
against: pretrained
