"""What vocabularies and data mean: browsing, profiling, matching, validation and reasoning."""
