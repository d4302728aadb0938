import sys

from research_fn.quick_search import answered


def main() -> None:
    if not answered(sys.argv[1:]):
        from research_fn import cli

        cli.main()


if __name__ == "__main__":
    main()
