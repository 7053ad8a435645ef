"""Tools that know nothing of radio: keyed draws, compiled loops, decibels and intervals."""
