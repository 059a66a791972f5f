"""The package's version, readable without importing anything."""

VERSION = "1.0.0"
