# The DLUT paper's experiment. `mtdata:` sources are downloaded; the comments say where to get the other files.
# Copy this file next to them, or change the paths.
recipe: indic
size: paper
directions: [en-as, as-en, en-kha, kha-en, en-mni, mni-en, en-mz, mz-en]
data:
  # The files under indic/ are IndicNE-Corp1.0, which has no id. The organizers of WMT's low-resource Indic task give it
  # to those who register: see "Indic MT" at https://www2.statmt.org/wmt24/. `mz` is the task's code for Mizo.
  train:
    en-as: {en: indic/train.en-as.en, as: indic/train.en-as.as}
    en-kha: {en: indic/train.en-kha.en, kha: indic/train.en-kha.kha}
    en-mni: {en: indic/train.en-mni.en, mni: indic/train.en-mni.mni}
    en-mz: {en: indic/train.en-mz.en, mz: indic/train.en-mz.mz}
  # The references of the paper's last row, "kNN-MT", and of all its others: IndicNE-Corp1.0's validation sets.
  # They overlap `train`, and the paper removed nothing. To compare with it, add `corpora: {clean: {leakage: keep}}`.
  dev:
    en-as: {en: indic/dev.en-as.en, as: indic/dev.en-as.as}
    en-kha: {en: indic/dev.en-kha.en, kha: indic/dev.en-kha.kha}
    en-mni: {en: indic/dev.en-mni.en, mni: indic/dev.en-mni.mni}
    en-mz: {en: indic/dev.en-mz.en, mz: indic/dev.en-mz.mz}
  mono:
    # The paper took 2.5 million lines from the English side of the general task's English-German data, but does not
    # say from which corpora.
    en:
      - {path: mtdata:Statmt-europarl-10-deu-eng, kind: noisy}
      - {path: mtdata:Statmt-news_commentary-18.1-deu-eng, kind: noisy}
    # IndicNE-Corp1.0's monolingual text.
    as: indic/mono.as
    kha: indic/mono.kha
    mni: indic/mono.mni
    mz: indic/mono.mz
