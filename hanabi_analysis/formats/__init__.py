"""One module for each file format: text to records, and back."""
