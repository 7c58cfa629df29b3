# Fine-tune t5-small on GTK's interface messages, from English into Occitan. It runs as it is, on two cores.
directions: [en-oc]
data:
  train: {en-oc: "demo:train.en-oc.tsv"}
  dev: {en-oc: "demo:dev.en-oc.tsv"}
  test: {en-oc: "demo:test.en-oc.tsv"}
pretrained: google-t5/t5-small
budget: 20m
