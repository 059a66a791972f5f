"""Why Spark refuses these columns."""

from phaser.columns import Column


class LocalColumn(Column):
    """Executors have neither the project's settings and models nor the caller's transaction."""

    @property
    def one_machine(self) -> tuple[str, str]:
        return (
            f"the column {self.name!r} needs Django, which is set up only in this process",
            "Run the pipeline without spark=, or declare a plain column, with any values that "
            "it needs from the database in allowed_values=.",
        )
