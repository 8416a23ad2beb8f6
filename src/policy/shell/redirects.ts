import { UNKNOWN } from "../words.ts";
import { expandText, joinParts, type Visit } from "./expand.ts";
import type { Scope } from "./scope.ts";
import type { Redirection } from "./syntax.ts";

/** Records what some redirections read and write around a command, and gives what is left of its output. */
export function redirected(
  redirects: readonly Redirection[],
  scope: Scope,
  piped: string | undefined,
  { source, visit }: { source: string; visit: Visit },
  run: (input: string | undefined) => string,
): string {
  let input = piped;
  const written: { path: string; text: string; append: boolean; isOutput: boolean }[] = [];
  for (const redirect of redirects) {
    scope.count(1);
    if (redirect.type === "HereDoc") {
      const { parts, text } = redirect.body;
      input = parts ? joinParts(parts, scope, visit) : text;
      continue;
    }
    const { operator, descriptor } = redirect;
    const target = redirect.target ? expandText(redirect.target, scope, visit) : "";
    const text = source.slice(redirect.pos, redirect.end);
    if (operator === "<<<") input = `${target}\n`;
    else if (target === "/dev/null" || (operator.endsWith("&") && (target === "-" || Number(target) >= 0))) continue;
    else if (operator === "<" || operator === "<&") {
      const touch = scope.touch("read", target);
      scope.record({ text, touches: [touch] });
      input = scope.reading.files.get(touch.path) ?? UNKNOWN;
    } else {
      const isOutput = descriptor?.type !== "FileDescriptor" || descriptor.value === 1;
      written.push({ path: scope.locate(target), text, append: operator.endsWith(">>"), isOutput });
    }
  }
  const output = run(input);
  const { files } = scope.reading;
  for (const { path, text, append, isOutput } of written) {
    const content = isOutput ? output : UNKNOWN;
    files.set(path, (append ? (files.get(path) ?? "") : "") + content);
    scope.record({ text, touches: [{ kind: "write", path, change: append ? undefined : { content } }] });
  }
  return written.some(({ isOutput }) => isOutput) ? "" : output;
}
