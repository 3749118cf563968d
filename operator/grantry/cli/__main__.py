from grantry.cli.main import main

main()
