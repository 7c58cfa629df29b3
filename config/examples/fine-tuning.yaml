# A multilingual model, then one copy of it fine-tuned for each direction. The better on dev is `final`.
recipe: baseline
directions: [es-arg, es-ast]
data:
  train:
    es-arg: memories/es-arg/*.tmx
    es-ast: [memories/es-ast/*.tmx, {path: crawl.es-ast.tsv.gz, kind: noisy}]
models:
  tuned: {init: baseline, per: direction, data: {clean: 1}, learning_rate: 0.001, rdrop: 5, effort: 0.3}
final: [baseline, tuned]
budget: 2h
