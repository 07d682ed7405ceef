// @ts-check
// What the tables of both kinds of server share. A row is one load on one server.

/** @param {string} title @param {string} field @param {(value: number) => string} [format] */
export const column = (title, field, format) => ({
  title,
  value: (/** @type {Record<string, any>} */ row) => row[field],
  format,
});

/** @param {{fits: boolean, overloaded?: boolean, highest?: boolean}} row */
export const remark = (row) =>
  (!row.fits && "does not fit") ||
  (row.overloaded && "overloaded") ||
  (row.highest && "highest rate") ||
  "";
