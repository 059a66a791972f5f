"""Short ways to run one phase, and to read what it reported."""

import phaser


def run(source, *steps, columns=None, policy=None, chunk_rows=None, **options):
    """The result of a pipeline of one phase, whether it passes or fails."""
    phase = phaser.Phase("Only", steps, columns, error_policy=policy, **options)
    return phaser.Pipeline(source=source, phases=[phase], chunk_rows=chunk_rows).run(check=False)


def rows_after(source, *steps, **options):
    result = run(source, *steps, **options)
    assert result.success, messages(result)
    return result.to_records()


def apply(column, cells, *, policy=phaser.ON_ERROR_WARN, **options):
    """The result of one column on some cells. By default bad ones are kept."""
    return run([{column.name: cell} for cell in cells], columns=column, policy=policy, **options)


def values(column, cells, **options):
    """The cells after `column`, which must find nothing wrong."""
    result = apply(column, cells, **options)
    assert messages(result) == []
    return [row[column.name] for row in result.to_records()]


def messages(result):
    return result.events["message"].to_list()


def reported(result, *fields):
    return result.events.select(fields or ("type", "row_num", "code")).rows()


def loaded(rows, *steps, **options):
    phase = phaser.Phase(steps=steps, **options)
    phase.load_data(rows)
    return phase


def numbers_after(rows, *steps, **options):
    return [row.row_num for row in loaded(rows, *steps, **options).run()]
