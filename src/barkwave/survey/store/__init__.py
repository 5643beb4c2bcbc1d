"""What a survey keeps in the project's store: its recordings, and values for each window."""
