"""Plain functions on arrays. Linear inside; decibels only at the edges."""
