// The stored form of evidence and verdicts: tagged values, as in MessagePack, with the savings that
// a general format cannot make. Names and common words take one byte, a repeated id is a reference,
// hexadecimal ids are packed, and a time is its distance from the time before.

/**
 * The first byte of every blob that is written. A new format adds shapes and words at the ends of
 * their lists and takes tags that are free, so that one reader serves every format from the first.
 * What else differs between formats is in `index.ts`.
 */
export const FORMAT = 2;
export const FIRST_FORMAT = 1;

/** Ranges of tags that carry a small number themselves. Larger numbers follow a tag of their own. */
export const SHORT_WORD = 0x00;
export const SHORT_REFERENCE = 0x80;
export const KNOWN_SHAPE = 0xb8;
export const SHORT_LIST = 0xe0;

export const WORD = 0xe8;
export const REFERENCE = 0xe9;
export const LIST = 0xea;
/** An object of a shape that the vocabulary lacks: a list of its keys, then its values. */
export const OTHER_SHAPE = 0xeb;
/** The value that follows can be referred to later, as every string can. */
export const SHARED = 0xec;
export const NULL = 0xed;
export const UNDEFINED = 0xee;
export const TRUE = 0xef;
export const FALSE = 0xf0;
export const INTEGER = 0xf1;
export const THOUSANDTHS = 0xf2;
export const TICKS = 0xf3;
export const TICKS_LATER = 0xf4;
export const TICKS_EARLIER = 0xf5;
export const FLOAT = 0xf6;
export const HEX = 0xf7;
export const UUID = 0xf8;
export const LATIN1 = 0xf9;
export const UTF16 = 0xfa;

/**
 * From 2004 to 2039, a double that holds epoch milliseconds is a whole number of these. So times,
 * and the differences between them, are stored as integers and lose nothing.
 */
export const TICKS_PER_MS = 4096;
