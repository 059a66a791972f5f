"""What all implementations share: the allowed values, and the very same row functions."""


def add_total(row):
    row["total"] = round(row["quantity"] * row["price"], 2)
    return row


def add_size(row):
    row["size"] = "heavy" if row["weight"] > 30 else "light"
    return row


def tidy_customer(row):
    row["customer"] = row["customer"].upper()
    return row


def copy_with_total(row):
    return {**row, "total": round(row["quantity"] * row["price"], 2)}


def copy_with_size(row):
    return {**row, "size": "heavy" if row["weight"] > 30 else "light"}


def copy_with_customer(row):
    return {**row, "customer": row["customer"].upper()}


FUNCTIONS = {
    "rows": [add_total, add_size, tidy_customer],
    "wide": [copy_with_total, copy_with_size, copy_with_customer],
}
STATUSES = ["new", "paid", "shipped", "returned"]
REGIONS = ["north", "south", "east", "west", "central"]
SIZES = ["heavy", "light"]
MEASURES = {f"c{n}": ("int", "float", "string")[n % 3] for n in range(500)}
