"""What single notebooks compute."""
