import { among } from "../words.ts";
import { Args, programName } from "./args.ts";
import { assignWords } from "./builtins.ts";
import type { Scope } from "./scope.ts";
import { TOOL_IMAGES, type Wrapper } from "./wrappers.ts";

/** Follows the command that a wrapper runs, and gives what it prints. Undefined if it runs none. */
export function runWrapped(args: Args, wrapper: Wrapper, scope: Scope): string | undefined {
  const { lead, valued = "", skip = 0 } = wrapper;
  let { words } = args;
  if (lead) {
    const found = lead.find((names) => args.after(names, (list, operand) => among(operand, list)));
    if (!found) return undefined;
    words = words.slice(words.findIndex((word) => among(word, found.at(-1) ?? "")) + 1);
  }
  const before = new Args(args.program, words, { valued, ordered: !wrapper.dashes });
  // Options may also follow the operands that come before the command, as in `ssh host -t command`.
  const own = skip > 0 ? new Args(args.program, before.operands.slice(skip), { valued, ordered: true }) : before;
  const values = (list = "") =>
    list ? [...new Set([before, own])].flatMap((one) => one.values(...list.split(" "))) : [];
  if (wrapper.inert && own.has(...wrapper.inert.split(" "))) return undefined;

  const inner = among(args.program, "command builtin") && own.operands[0] === "cd" ? scope : scope.child();
  if (wrapper.remote) {
    inner.remote = true;
    inner.changeFolder(wrapper.remote);
  }
  for (const folder of values(wrapper.folder)) inner.changeFolder(folder);
  const afterDashes = wrapper.dashes && words.includes("--") ? words.slice(words.indexOf("--") + 1) : undefined;
  const image = wrapper.remote && args.says("run") ? programName(before.operands[0]?.split(":")[0] ?? "") : "";
  const [entrypoint = among(image, TOOL_IMAGES) && !among(own.words[0], `${image} sh bash`) ? image : undefined] =
    before.values("--entrypoint");
  const given = afterDashes ?? (wrapper.dashes && skip === 0 ? [] : own.operands);
  const operands = entrypoint ? [entrypoint, ...own.words] : given;
  const start = operands.findIndex(
    (word) => word !== "-" && (word.indexOf("=") <= 0 || (wrapper.joins && word.includes(" "))),
  );
  const command = start < 0 ? [] : operands.slice(start);
  assignWords(operands.slice(0, operands.length - command.length), inner);

  const { script, run } = scope.reading;
  if (wrapper.each) return command.map((text) => script(text, inner.child())).join("");
  const scripts = values(wrapper.script);
  if (scripts.length > 0) return script([...scripts, ...command].join(" "), inner, args.input);
  if (args.program === "minikube" && command[1] === "--") command.splice(1, 1);
  const isSudoShell = args.program === "sudo" && own.has("-s", "-i");
  if (command.length > 0)
    return wrapper.joins || (isSudoShell && command.length === 1)
      ? script(command.join(" "), inner, args.input)
      : run(command, inner, args.input);
  const opensShell = among(args.program, "ssh su chroot") || isSudoShell;
  return opensShell && args.input !== undefined ? script(args.input, inner) : undefined;
}
