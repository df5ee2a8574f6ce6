"""The solver for any `Loss` under an elastic-net penalty, along a path of penalty strengths."""
