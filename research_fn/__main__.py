from research_fn.cli import main

main()
