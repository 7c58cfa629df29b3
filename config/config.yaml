# The demo: GTK's interface messages, from Spanish into Occitan and Asturian. A rule fetches the `demo:` files.
directions: [es-oc, es-ast]
data:
  train:
    es-oc: demo:train.es-oc.tsv
    es-ast: demo:train.es-ast.tsv
  test:
    es-oc: demo:test.es-oc.tsv
    es-ast: demo:test.es-ast.tsv
size: tiny
budget: 6m
