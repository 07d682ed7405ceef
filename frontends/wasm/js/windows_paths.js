// @ts-check
// The engine's paths are POSIX's. On Windows each drive is a folder at its root: C:\a\b is /C:/a/b.

/** A word of the command line, which may be a path or NAME=PATH. @param {string} word */
export function fromWindows(word) {
  return word
    .replaceAll("\\", "/")
    .replace(/(^|[=,])([a-z]):\//gi, (_, before, drive) => `${before}/${drive.toUpperCase()}:/`);
}

/** A word for another program, which may be an option with a path joined on. @param {string} word */
export const toWindows = (word) => word.replace(/\/([A-Z]:\/)/g, "$1");
