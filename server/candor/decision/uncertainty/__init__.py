"""The three axes: lexical, algorithmic and functional."""
