"""Ways to read a file in a test, through a pipeline."""

import io

import openpyxl

from phaser import Phase, Pipeline


def file_of(content, name="in.csv"):
    file = io.BytesIO(content.encode() if isinstance(content, str) else content)
    file.name = name
    return file


def run(content, name="in.csv", *, columns=(), policy=None, chunk_rows=None, **options):
    return Pipeline(
        source=file_of(content, name),
        phases=[Phase(columns=list(columns))],
        error_policy=policy,
        chunk_rows=chunk_rows,
        read_options=options,
    ).run(check=False)


def rows(content, name="in.csv", **options):
    result = run(content, name, **options)
    assert result.success, result.events["message"].to_list()
    return result.to_records()


def grid(content, name="in.csv", **options):
    """The header and then each row, as lists."""
    records = rows(content, name, **options)
    return [list(records[0]), *(list(record.values()) for record in records)]


def refusal(content, name="in.csv", **options):
    """The first event of a run that must fail."""
    result = run(content, name, **options)
    assert not result.success, result.to_records()
    return result.events.row(0, named=True)


def workbook(*sheets, edit=None, **named):
    """The bytes of a workbook whose sheets hold these lists of rows."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, cells in ({f"Sheet{n}": cells for n, cells in enumerate(sheets, 1)} | named).items():
        sheet = book.create_sheet(title)
        for row in cells:
            sheet.append(row)
    if edit:
        edit(book)
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()
