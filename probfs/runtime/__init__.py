"""Infrastructure: errors, parameter validation, JIT compilation, the thread budget, parallel runs and progress."""
