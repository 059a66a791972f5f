import sys

from phaser.cli import main

if __name__ == "__main__":
    sys.exit(main())
