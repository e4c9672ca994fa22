from benchmarks.files.reading import main

if __name__ == "__main__":
    main()
