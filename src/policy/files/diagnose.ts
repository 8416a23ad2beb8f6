import { findNodeAtLocation, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { attempt } from "../../core/errors.ts";

const OPTIONS = { allowTrailingComma: true };

function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split(/\r\n?|\n/).length;
}

/** Where and why text is not JSON with comments. */
export function syntaxError(text: string): { line: number; cause: string } {
  const errors: ParseError[] = [];
  attempt(() => parseTree(text, errors, OPTIONS));
  const [first] = errors;
  if (text.includes("\0")) return { line: 1, cause: "it is not UTF-8 text" };
  if (!first) return { line: 1, cause: "it is not valid JSON" };
  const words = printParseErrorCode(first.error).replace(/\B[A-Z]/g, " $&");
  return { line: lineAt(text, first.offset), cause: `it is not valid JSON (${words.toLowerCase()})` };
}

/** The line of the value at a path of keys, or of the nearest one above it that is there. */
export function lineOf(text: string, keys: (string | number)[]): number {
  const tree = attempt(() => parseTree(text, [], OPTIONS));
  for (let length = keys.length; tree && length >= 0; length--) {
    const node = findNodeAtLocation(tree, keys.slice(0, length));
    if (node) return lineAt(text, node.offset);
  }
  return 1;
}
