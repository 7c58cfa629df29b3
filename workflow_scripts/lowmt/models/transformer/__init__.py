"""The Transformer that lowmt trains from scratch, and its exchange with fairseq."""
