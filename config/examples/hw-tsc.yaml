# The HW-TSC paper's experiment. `mtdata:` sources are downloaded; the comments say where to get the other files.
# Copy this file next to them, or change the paths.
recipe: spain
size: paper
directions: [es-arg, es-arn, es-ast]
data:
  # The paper gives the sizes of the task's data (0.06, 2.04 and 13.36 million pairs), but no list of corpora.
  # These are all of OPUS's for each pair, in their last version before the task.
  train:
    es-arg:
      - mtdata:OPUS-wikimedia-v20230407-arg-spa
      - mtdata:OPUS-tatoeba-v20230412-arg-spa
      - mtdata:OPUS-gnome-v1-arg-spa
      - mtdata:OPUS-ubuntu-v14.10-arg-spa
      - {path: mtdata:OPUS-qed-v2.0a-arg-spa, kind: noisy}
      - {path: mtdata:OPUS-wikimatrix-v1-arg-spa, kind: noisy}
      - {path: mtdata:OPUS-xlent-v1.2-arg-spa, kind: noisy}
    es-arn: # `arn` is the task's code for Aranese. OPUS has Occitan, of which Aranese is a variety
      - {path: mtdata:OPUS-wikimedia-v20230407-spa-oci, columns: &occitan {es: spa, arn: oci}}
      - {path: mtdata:OPUS-tatoeba-v20230412-spa-oci, columns: *occitan}
      - {path: mtdata:OPUS-ted2020-v1-spa-oci, columns: *occitan}
      - {path: mtdata:OPUS-gnome-v1-spa-oci, columns: *occitan}
      - {path: mtdata:OPUS-kde4-v2-spa-oci, columns: *occitan}
      - {path: mtdata:OPUS-ubuntu-v14.10-spa-oci, columns: *occitan}
      - {path: mtdata:OPUS-qed-v2.0a-spa-oci, columns: *occitan, kind: noisy}
      - {path: mtdata:OPUS-wikimatrix-v1-spa-oci, columns: *occitan, kind: noisy}
      - {path: mtdata:OPUS-xlent-v1.2-spa-oci, columns: *occitan, kind: noisy}
      - {path: mtdata:OPUS-ccmatrix-v1-spa-oci, columns: *occitan, kind: noisy}
      - {path: mtdata:OPUS-nllb-v1-spa-oci, columns: *occitan, kind: noisy}
    es-ast:
      - mtdata:OPUS-wikimedia-v20230407-ast-spa
      - mtdata:OPUS-tatoeba-v20230412-ast-spa
      - mtdata:OPUS-ted2020-v1-ast-spa
      - mtdata:OPUS-gnome-v1-ast-spa
      - mtdata:OPUS-kde4-v2-ast-spa
      - mtdata:OPUS-ubuntu-v14.10-ast-spa
      - {path: mtdata:OPUS-qed-v2.0a-ast-spa, kind: noisy}
      - {path: mtdata:OPUS-xlent-v1.2-ast-spa, kind: noisy}
      - {path: mtdata:OPUS-ccmatrix-v1-ast-spa, kind: noisy}
      - {path: mtdata:OPUS-nllb-v1-ast-spa, kind: noisy}
  mono:
    es: {path: mtdata:OPUS-nllb-v1-ast-spa, kind: noisy} # its Spanish side
    # PILAR has no id. Get it from https://github.com/transducens/PILAR, and put each language's text files here.
    arg: pilar/aragonese/*.txt
    arn: pilar/aranese/*.txt
    ast: pilar/asturian/*.txt
  dev:
    # FLORES+ has no id for these languages. Get its dev split from
    # https://huggingface.co/datasets/openlanguagedata/flores_plus, and save one sentence per line.
    es-arg: {es: flores/dev.spa_Latn, arg: flores/dev.arg_Latn}
    es-arn: {es: flores/dev.spa_Latn, arn: flores/dev.arn_Latn}
    es-ast: mtdata:Flores-flores200_dev-1-ast_Latn-spa # FLORES-200, which FLORES+ continues and may have corrected
  # The paper's last row, "+ TEL", is scored on the devtest split of FLORES+. FLORES-200 has its Spanish sources and
  # Asturian references. To score the other two pairs, give FLORES+'s devtest files, as under `dev`.
  test:
    es-arg: {path: mtdata:Flores-flores200_devtest-1-ast_Latn-spa, columns: {es: spa}}
    es-arn: {path: mtdata:Flores-flores200_devtest-1-ast_Latn-spa, columns: {es: spa}}
    es-ast: mtdata:Flores-flores200_devtest-1-ast_Latn-spa
apertium: {es-arg: spa-arg, es-arn: es-oc_aran, es-ast: spa-ast}
