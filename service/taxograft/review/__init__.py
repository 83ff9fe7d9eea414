"""From candidates to commits: by a curator's choice, by confidence, or by a marked spreadsheet."""
