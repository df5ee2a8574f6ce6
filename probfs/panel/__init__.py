"""`fit_panel`, `Panel`, quality control and the `panel.json` schema."""
