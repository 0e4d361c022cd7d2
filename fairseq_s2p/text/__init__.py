"""Words, subwords and the cell values found in a text."""
