from symlik.cli import main

main()
