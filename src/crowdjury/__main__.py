from crowdjury.cli import main

main()
