"""SVM solvers: an exact dual solver on the Gram matrix or on working sets, and approximate linear solvers."""
