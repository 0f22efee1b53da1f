"""The commands as a user would write them in Python, to be timed beside splitbox."""
