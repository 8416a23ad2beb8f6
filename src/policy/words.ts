// Text that can't be known before a command runs is carried as one of these marks, in the place where it would be.

/** Any text at all. */
export const UNKNOWN = "\x01";
/** In a path, a search: `folder/FOUND/name` stands for everything of that name, at any depth, in the folder. */
export const FOUND = "\x02";
/** Files from a list that we can't see. */
export const LISTED = "\x01/\x02/\x01";
/** The name under which a search finds folders with nothing in them. */
export const EMPTY = "(empty)";
/** Whatever a server sent. */
export const DOWNLOADED = "\x03";
/** The result of decoding text that is itself unknown. */
export const DECODED = "\x04";

/** All the shell's variables, which often hold tokens. */
export const ENVIRONMENT = "\x05";

/** Whether all of a text is known. */
export function isKnown(text: string): boolean {
  return !text.includes(UNKNOWN) && !text.includes(DOWNLOADED) && !text.includes(DECODED);
}

/** Whether a word is in a list with spaces between its words. Unlike a Set, such a list costs nothing to load. */
export function among(word: string | undefined, list: string): boolean {
  if (!word || word.includes(" ")) return false;
  for (let at = list.indexOf(word); at >= 0; at = list.indexOf(word, at + 1)) {
    if ((at === 0 || list.charCodeAt(at - 1) <= 32) && !(list.charCodeAt(at + word.length) > 32)) return true;
  }
  return false;
}

/** The row for a word in a table whose keys are lists of words. */
export function rowFor<T>(word: string, table: Record<string, T>): T | undefined {
  for (const list in table) if (list.includes(word) && among(word, list)) return table[list];
  return undefined;
}

/** The words of a text. */
export function wordsOf(text: string): string[] {
  return text.split(/\s+/).filter(Boolean);
}
