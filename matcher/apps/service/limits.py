"""How much one request may ask for. All were set by hand."""

BODY_BYTES = 4 * 2**20
BATCH_OFFERS = 1_000
ID_CHARACTERS = 1_000
FIELD_CHARACTERS = 10_000
DESCRIPTION_CHARACTERS = 100_000
ATTRIBUTES = 200
LISTED = 1_000  # decisions, products or offers
KEY_CHARACTERS = 255
HEADER_BYTES = 2**16
HEADER_SECONDS = 10  # for all of them to arrive
SILENT_SECONDS = 60  # within a body

UPLOAD_BYTES = 100 * 2**20
