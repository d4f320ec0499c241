from fairline.cli.main import main

main()
