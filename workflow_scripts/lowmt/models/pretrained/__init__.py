"""Pretrained models of the transformers library, converted once to lowmt's own model and vocabulary formats."""
