from ytrain.cli import main

main()
