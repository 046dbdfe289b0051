from candor.cli.main import main

main()
