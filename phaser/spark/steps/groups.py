"""Steps that need whole groups. The rows of each group are brought to one part."""

from copy import copy

from pyspark.sql import functions as F

from phaser import limits
from phaser.events import WARNING
from phaser.spark.keys import keyed, unique_keys
from phaser.spark.ledger import Abandoned, SparkLedger, running
from phaser.spark.moving import in_groups, in_order
from phaser.spark.part import Part
from phaser.spark.table import SparkTable, starts_of
from phaser.steps.base import BuiltinStep, WholeTableStep
from phaser.steps.builtin.shared import headers_of
from phaser.steps.ledger import Ledger
from phaser.steps.partitions import places_in
from phaser.table import Table
from phaser.table.table import counting
from phaser.table.text import as_text

_PLACE = "__phaser_place__"


def by_groups(step: WholeTableStep, table: SparkTable, ledger: SparkLedger) -> SparkTable:
    keys = headers_of(table.blank().table(), step.partition_by)
    quiet = copy(step)
    quiet.check_size = False

    def work(part: Part, own: Table, ledger: Ledger) -> Table:
        result = quiet.run(own, ledger)
        if ledger.stopped:
            return result
        at = places_in(own, result, keys, step.__name__) if result.height else counting(0)
        return result.with_columns({_PLACE: result.split(part.marks["place"].gather(at))})

    grouped = in_groups(table, unique_keys(table, keys))
    try:
        result = ledger.apply(grouped, work, step, whole=True)
    except Abandoned as warning:
        ledger.log.add_many(warning.events)
        return ledger.replay(table, warning.events)
    if step.check_size and ledger.made not in (None, table.height):
        change = f"The number of rows went from {table.height:,} to {ledger.made:,}."
        ledger.note(WARNING, change, "check_size")
    if result.height and not ledger.stopped:
        places = keyed(result, lambda part: [part.frame[_PLACE]])
        result = in_order(result, places, [F.col(places.keys[0])])
        result = _numbered_in_order(result, table.origin.last_number)
    return result.select([name for name in result.headers if name != _PLACE])


def _numbered_in_order(table: SparkTable, last: int) -> SparkTable:
    """New rows got their numbers while they were in groups."""
    if table.origin.last_number == last:
        return table
    firsts = starts_of(table.ask(lambda part: int((part.numbers > last).sum())), last + 1)

    def change(part: Part) -> Part:
        at = (part.numbers > last).arg_true()
        fresh = counting(len(at), firsts[part.position])
        return part.numbered(part.numbers.rechunk().clone().scatter(at, fresh))

    return table.changed(change)


def pivot(step: BuiltinStep, table: SparkTable, ledger: SparkLedger) -> SparkTable:
    blank, options = table.blank().table(), step.options
    label, value = blank.find(options["on"]), blank.find(options["values"])
    others = [header for header in table.headers if header not in (label, value)]
    keys = headers_of(blank, options["index"] or others)

    def labels_of(part: Part) -> list[str]:
        text = as_text(part.frame[label]).alias("").replace("", None).fill_null("null")
        labels = text.unique(maintain_order=True)
        limits.check_column_count(len(labels))
        return labels.to_list()

    labels = {name: None for found in table.ask(labels_of).values() for name in found}
    limits.check_column_count(len(labels))
    table = table.natively([value]) if options["aggregate"] else table
    grouped = in_groups(table, unique_keys(table, keys))
    result = ledger.apply(grouped, running(step), gap=None)
    return result if ledger.stopped else result.select([*keys, *labels])
