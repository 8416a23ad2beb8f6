/** Matches items against a pattern with wildcards, by keeping only the last one open: never exponential. */
function matchSequence(
  pattern: ArrayLike<string>,
  items: ArrayLike<string>,
  wildcard: string,
  matchesOne: (part: string, item: string) => boolean,
): boolean {
  let at = 0;
  let open = -1;
  let resume = 0;
  for (let index = 0; index < items.length; ) {
    const part = pattern[at];
    if (part === wildcard) {
      open = ++at;
      resume = index;
    } else if (part !== undefined && matchesOne(part, items[index] as string)) {
      at++;
      index++;
    } else if (open < 0) return false;
    else {
      at = open;
      index = ++resume;
    }
  }
  while (pattern[at] === wildcard) at++;
  return at === pattern.length;
}

/** Whether text matches a pattern in which `*` is any text and `?` any one character. */
export function matchesText(pattern: string, text: string): boolean {
  if (!pattern.includes("*") && !pattern.includes("?")) return pattern === text;
  return matchSequence(pattern, text, "*", (part, character) => part === character || part === "?");
}

/** Whether a path's names match a pattern's, in which `**` is any number of names. */
export function matchesNames(pattern: string[], names: string[]): boolean {
  return matchSequence(pattern, names, "**", matchesText);
}

/** Whether a shell would expand this word to file names. */
export function isGlob(word: string): boolean {
  return word.includes("*") || word.includes("?") || word.includes("[");
}

/** Whether a shell may expand a pattern to this name. Any bracket counts as any one character. */
export function mayExpandTo(pattern: string, name: string): boolean {
  if (pattern === name) return true;
  if (!isGlob(pattern) || (name[0] === "." && pattern[0] !== ".")) return false;
  return matchesText(pattern.includes("[") ? pattern.replace(/\[[^\][]+\]/g, "?") : pattern, name);
}
