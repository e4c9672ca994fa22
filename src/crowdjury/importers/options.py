from crowdjury.sheets.options import InputOptions as InputOptions  # SHIM
