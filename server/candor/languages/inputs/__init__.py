"""Learn which calls a function is meant for, and build, vary and shrink them, in any language."""
