"""Times splitbox beside its peers and its floors, and writes the page of figures."""
