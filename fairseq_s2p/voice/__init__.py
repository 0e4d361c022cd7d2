"""A persona's habits, and the voiced training triples made from them."""
