"""Table layout: the orientation, and which rows and columns are names, annotations or measurements."""
