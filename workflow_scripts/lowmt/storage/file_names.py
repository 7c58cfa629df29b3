"""The file names within each stored format. docs/formats.md describes their content."""

CORPUS_TEXT, CORPUS_ORIGINS = CORPUS_FILES = ("text.tsv", "origins.tsv")
REJECTED_ROWS, FILTER_SUMMARY = "rejected.tsv", "summary.json"
SCORER_MODELS, SCORER_CALIBRATION = SCORER_FILES = ("models.tar", "calibration.npz")
SENTENCEPIECE_MODEL, SPELLING_TABLE = VOCABULARY_FILES = ("spm.model", "spelling.json")
ENCODED_TOKENS, ENCODED_LENGTHS = ENCODED_FILES = ("tokens.bin", "lengths.bin")

MODEL_MANIFEST, MODEL_WEIGHTS, TRAINING_HISTORY = "model.json", "model.pt", "history.tsv"
CTRANSLATE2_FILES = ("model.bin", "config.json", "shared_vocabulary.json")
ONNX_ENCODER, ONNX_DECODER = ONNX_FILES = ("encoder.onnx", "decoder.onnx")
TORCH_MODEL_FILES = (MODEL_MANIFEST, MODEL_WEIGHTS, *VOCABULARY_FILES)
MODEL_FILES = (MODEL_MANIFEST, MODEL_WEIGHTS, TRAINING_HISTORY, *VOCABULARY_FILES, *CTRANSLATE2_FILES)

DATASTORE_MANIFEST, DATASTORE_INDEX, DATASTORE_TOKENS = DATASTORE_FILES = (
    "datastore.json",
    "index.faiss",
    "tokens.npy",
)
TUNED_DECODING, TUNED_TRANSLATION = LENGTH_TUNING_FILES = ("decoding.json", "dev.txt")
EXPORT_MANIFEST, MODEL_CARD = EXPORT_FILES = ("export.json", "README.md")
