import { folderOf, locate } from "../site.ts";
import { FOUND, LISTED, UNKNOWN } from "../words.ts";
import { Args } from "./args.ts";
import type { Scope } from "./scope.ts";

/** Every later path is compared with each link that a command makes. */
const MAX_LINKS = 4;

/** Sets the variables that words such as `NAME=value` name. */
export function assignWords(words: string[], scope: Scope, prefix = ""): void {
  for (const word of words) {
    const equals = word.indexOf("=");
    if (equals <= 0) continue;
    scope.set(prefix + word.slice(0, equals), word.slice(equals + 1));
  }
}

/** Applies what a command does to the shell that runs it. */
export function applyBuiltin(args: Args, scope: Scope): void {
  const { operands } = args;
  switch (args.program) {
    case "cd":
    case "pushd":
    case "chdir":
    case "set-location":
    case "push-location": {
      const target = operands.find((operand) => !scope.windows || operand.toLowerCase() !== "/d") ?? "~";
      scope.changeFolder(target === "-" ? (scope.get("OLDPWD")?.[0] ?? UNKNOWN) : target);
      break;
    }
    case "popd":
    case "pop-location":
      scope.changeFolder(scope.get("OLDPWD")?.[0] ?? UNKNOWN);
      break;
    case "read":
    case "mapfile":
    case "readarray": {
      const names = new Args("read", args.words, { valued: "-d -p -n -t -u" }).operands;
      const lines = args.input === UNKNOWN ? [LISTED] : (args.input?.trim().split("\n") ?? []);
      // Several lines reach a loop's body as several words, so that each is judged.
      const whole = lines.join("\0") || UNKNOWN;
      const field = whole.includes(FOUND) ? LISTED : UNKNOWN;
      for (const name of names.length > 0 ? names : ["REPLY"]) scope.set(name, names.length > 1 ? field : whole);
      break;
    }
    case "ln": {
      const { links, site } = scope.reading;
      const [target, name] = operands;
      if (!target || !name || operands.length > 2 || !args.has("-s", "--symbolic") || links.length >= MAX_LINKS) break;
      const path = scope.locate(name);
      links.push({ path, target: locate(target, folderOf(path), site) });
      break;
    }
    case "unset":
      for (const name of operands) scope.set(name, "");
      break;
    case "set":
      if (scope.windows) assignWords(operands, scope);
      else if (args.dashesAt >= 0) scope.variables.set("@", operands.slice(args.dashesAt));
      break;
    case "shift":
      scope.variables.set("@", scope.get("@")?.slice(1) ?? [UNKNOWN]);
      break;
    case "export":
    case "declare":
    case "local":
      assignWords(operands, scope);
      break;
    case "alias":
      assignWords(operands, scope, "alias ");
      break;
    case "printf":
      if (args.has("-v")) scope.set(operands[0] ?? "", UNKNOWN);
      break;
    case "printenv":
      if (operands.includes("UNBOUND_API_KEY")) scope.signal("self.key-variable");
  }
}
