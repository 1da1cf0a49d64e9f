"""What the emulator's `wan` profile allows at best, in seconds."""

REQUEST = 0.040
NEW_CONNECTION = 0.080
CHUNK_BYTES = 32e6


def rest_page(cells: int) -> float:
    return REQUEST + 0.150 + 5e-6 * cells


def first_rows(cells: int) -> float:
    """A login, a describe and one page."""
    return NEW_CONNECTION + 2 * REQUEST + rest_page(cells)


def bulk_read(csv_bytes: int) -> float:
    """The job, and then one chunk, as if all chunks came at once."""
    return 2.4 + csv_bytes / 32e6 + min(csv_bytes, CHUNK_BYTES) / 26e6
