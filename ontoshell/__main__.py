from ontoshell.cli.main import main

main()
