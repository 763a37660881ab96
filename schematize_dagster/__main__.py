from schematize_dagster.cli.app import main

main()
