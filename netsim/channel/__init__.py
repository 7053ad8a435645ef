"""What the air does: path loss, fading, motion, noise, SINR and the radiometer. Linear inside; decibels at the edges."""
