"""Pure inference: votes in, a frozen result out. Nothing here imports the rest of crowdjury."""
