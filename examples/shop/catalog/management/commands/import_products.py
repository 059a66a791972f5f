from pathlib import Path

from catalog.pipelines import PriceList, summary
from django.core.management import BaseCommand, CommandError

from phaser import DataException


class Command(BaseCommand):
    help = "Import a supplier's price list."

    def add_arguments(self, parser):
        parser.add_argument("file", type=Path)
        parser.add_argument("--working-dir", type=Path, default=Path("work"))
        parser.add_argument("--dry-run", action="store_true", help="check it, and save nothing")

    def handle(self, file, working_dir, dry_run, **options):
        try:
            result = PriceList(working_dir, file).run(dry_run=dry_run)
        except (DataException, FileNotFoundError) as error:
            raise CommandError(error) from None
        self.stdout.write(summary(result))
        for problem in result.problems:
            for line in problem.lines(3):
                self.stdout.write(f"  {line}")
        if result.rows_rejected and not dry_run:
            self.stdout.write(f"For a page to send to the supplier: phaser report {working_dir}")
