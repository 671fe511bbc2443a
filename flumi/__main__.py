from flumi.cli import main

main()
