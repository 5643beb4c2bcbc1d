"""Where and when each species was heard: history.csv, and the page that shows it."""
