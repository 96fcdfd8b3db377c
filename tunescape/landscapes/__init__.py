"""Tasks, spaces, landscapes and their store. Nothing here trains."""
