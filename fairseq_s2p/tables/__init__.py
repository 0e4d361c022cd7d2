"""Tables, pairs and persona samples, and the files that hold them. No torch, no fairseq."""
