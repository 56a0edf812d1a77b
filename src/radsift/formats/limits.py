"""The sizes past which input is refused, and Excel's own. docs/reference/formats.md states them."""

REPORT_CHARACTERS = 10_000_000
RECORD_BYTES = 64_000_000  # One line, message or file of a single report, with its attachments.
JSON_BYTES = 256_000_000  # A JSON array or Bundle, which is parsed whole.
JSON_VALUES = 15_000_000
WORKBOOK_BYTES = 1_000_000_000
WORKBOOK_GROWTH = 20  # In memory, against its unpacked size. Only far cells or repeats of a text need more.
PDF_PAGES = 500
ARCHIVE_BYTES = 2_000_000_000
NESTING = 100
ROWS_ABOVE_HEADER = 50

EXCEL_ROWS = 1_048_576
EXCEL_COLUMNS = 16_384
EXCEL_CELL_CHARACTERS = 32_767
