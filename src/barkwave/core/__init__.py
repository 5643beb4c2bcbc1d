"""Small pieces that every other package uses: files, seeds, and methods described by name."""
