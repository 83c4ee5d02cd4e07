"""Running the notebooks, and turning them into a site."""
