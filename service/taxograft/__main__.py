from taxograft.cli import main

main()
