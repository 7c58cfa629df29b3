# One workbook with a column for each language, and an hour on a laptop. A dev set is held out of it.
directions: [en-kha, kha-en]
data:
  train:
    en-kha: sentences.xlsx
budget: 1h
