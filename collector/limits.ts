// What one request or record may cost. docs/reference.md lists each, and a test keeps them alike.

export const MIB = 2 ** 20;

/** Applies to a body as sent, and again after decompression. */
export const MAX_REQUEST_BYTES = 64 * MIB;

/** Request bodies held in memory at once, over every receiver of the process. */
export const MAX_BYTES_IN_FLIGHT = 128 * MIB;

/** A sender that stalls for longer gives back the memory that its request holds. */
export const MAX_UPLOAD_MS = 30_000;

/** One JSON document, or one protobuf batch, in a file. */
export const MAX_DOCUMENT_BYTES = 128 * MIB;

export const MAX_RECORDS_PER_REQUEST = 250_000;

/** Attributes, events and list items that are read from one span or log record. */
export const MAX_VALUES_PER_RECORD = 10_000;

/** Lists and maps inside one attribute's value. */
export const MAX_VALUE_DEPTH = 32;

/** Objects and arrays in one JSON document: each costs far more memory than its two bytes. */
export const MAX_JSON_CONTAINERS = 4_000_000;

export const MAX_NAME_LENGTH = 128;
export const MAX_ID_LENGTH = 256;
export const MAX_WARNINGS_PER_FILE = 100;
