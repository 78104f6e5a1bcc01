"""From text to SymPy: `scanner`, `lexer`, the grammar, then `builder`."""
