"""`python -m digline`."""

from digline.cli import main

if __name__ == "__main__":
    main()
