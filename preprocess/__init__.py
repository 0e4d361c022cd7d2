"""One script a published corpus: download, verify, clean, and write native files."""
