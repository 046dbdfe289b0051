from candor.frontends.cli.main import main

main()
