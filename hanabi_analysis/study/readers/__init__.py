"""From each kind of source to games, surveys and problems."""
