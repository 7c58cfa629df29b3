# What do pre-training and a tag on back-translations add? Compare these rows of scores.tsv with their originals.
recipe: indic
directions: [en-mni, mni-en]
data:
  train: {en-mni: train.tsv}
  mono: {mni: news.txt}
corpora:
  tagged: {from: backtranslated, tag: true}
models:
  augmented_tagged: {like: augmented, data: {clean: 1, tagged: 1}}
  augmented_pretrained: {like: augmented, init: denoiser}
