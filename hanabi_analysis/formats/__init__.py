"""From files to a study's contents, and back. A module holds one format whole."""
