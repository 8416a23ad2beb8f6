import { LISTED, UNKNOWN } from "../words.ts";
import { expandText, expandWord, type Visit } from "./expand.ts";
import { invoke } from "./invoke.ts";
import { redirected } from "./redirects.ts";
import type { Scope } from "./scope.ts";
import {
  type AndOr,
  type Assignment,
  type Command,
  forEachChild,
  parsablePart,
  parse,
  type SyntaxNode,
} from "./syntax.ts";

interface Definition {
  body: SyntaxNode;
  source: string;
  called?: boolean;
  running?: boolean;
}

/** Follows shell text as a shell would, running nothing. Each method gives what its piece would print. */
export class Walker {
  private readonly functions = new Map<string, Definition>();
  source = "";
  /** Since the current function began: whether a process was forked, and whether a condition was passed. */
  private forked = false;
  private conditional = false;
  readonly visit: Visit = (node, scope) => this.walk(node, scope, undefined);

  script(text: string, scope: Scope, input?: string): string {
    scope.spend(text.length);
    const part = parsablePart(text);
    if (part.length < text.length) scope.signal("shell.too-complex");
    return this.inSource(part, () => this.walk(parse(part), scope, input));
  }

  /** Reads the functions that nothing was seen to call: a trap or later input still may. */
  finish(scope: Scope): void {
    for (const definition of this.functions.values()) {
      if (!definition.called) this.call(definition, [UNKNOWN], scope, undefined);
    }
  }

  private inSource(source: string, read: () => string): string {
    const outer = this.source;
    this.source = source;
    try {
      return read();
    } finally {
      this.source = outer;
    }
  }

  private walk(node: SyntaxNode, scope: Scope, input: string | undefined): string {
    scope.spend(2);
    scope.count(1);
    switch (node.type) {
      case "Command":
        return this.command(node, scope, input);
      case "Script":
        if (node.errors?.some(({ message }) => message.includes("depth"))) scope.signal("shell.too-complex");
        // The parser goes over a substitution again at each level that it is nested in.
        if (scope.depth > 0) scope.spend(node.end - node.pos);
        return this.inSource(node.source ?? this.source, () =>
          this.sequence(node.commands, scope, input, scope.depth === 0),
        );
      case "CompoundList":
        return this.sequence(node.commands, scope, input);
      case "Statement":
        return node.background ? this.fork(node.command, scope, input) : this.walk(node.command, scope, input);
      case "Pipeline":
        if (node.commands.length === 1) return this.sequence(node.commands, scope, input);
        return node.commands.reduce((piped, command) => this.fork(command, scope, piped), input) ?? "";
      case "AndOr":
        return this.chain(node, scope, input);
      case "Subshell":
        return this.walk(node.body, scope.child(), input);
      case "BraceGroup":
        return this.walk(node.body, scope, input);
      case "Redirected":
        return redirected(node.redirects, scope, input, this, (piped) => this.walk(node.command, scope, piped));
      case "Function":
        this.finishOne(node.name.value, scope);
        this.functions.set(node.name.value, { body: node.body, source: this.source });
        return "";
      case "For":
      case "Select": {
        const values = node.wordlist?.flatMap((word) => expandWord(word, scope, this.visit)) ?? scope.get("@") ?? [];
        const isList = node.wordlist?.[0]?.parts?.[0]?.type === "CommandExpansion";
        const rounds = (values.length > 0 ? values : [UNKNOWN]).map((value) => {
          scope.set(node.name.value, isList && value === UNKNOWN ? LISTED : value);
          this.conditional = true;
          return this.walk(node.body, scope, input);
        });
        return rounds.join("");
      }
      case "If":
      case "Elif":
      case "While":
      case "CaseItem":
      case "ArithmeticFor": {
        let output = "";
        forEachChild(node, (child) => {
          const isClause = "clause" in node && child === node.clause;
          output += isClause ? this.walk(child, scope, input) : this.branch(child, scope, input);
        });
        return output;
      }
      case "Word":
        expandText(node, scope, this.visit);
        return "";
      default:
        forEachChild(node, (child) => this.walk(child, scope, input));
        return "";
    }
  }

  private finishOne(name: string, scope: Scope): void {
    const replaced = this.functions.get(name);
    if (replaced && !replaced.called) this.call(replaced, [UNKNOWN], scope.child(), undefined);
  }

  private sequence(nodes: readonly SyntaxNode[], scope: Scope, input: string | undefined, isOutermost = false): string {
    let output = "";
    for (const node of nodes) {
      const read = () => {
        output += this.walk(node, scope, input);
      };
      if (isOutermost) scope.bounded(node.end - node.pos, read);
      else read();
    }
    return output;
  }

  /** What follows `&&` sees the changes before it, and what follows `||` sees a `cd` before it fail. */
  private chain({ commands, operators }: AndOr, scope: Scope, input: string | undefined): string {
    const rest = scope.child();
    let output = "";
    let folder = scope.cwd;
    commands.forEach((command, at) => {
      this.conditional ||= at > 0;
      const before = rest.cwd;
      if (operators[at - 1] === "||") output += this.branch(command, rest, input, folder);
      else output += this.walk(command, at === 0 ? scope : rest, input);
      folder = before;
    });
    // As in `mkdir a && cd a`, a chain that changes folder is taken to get that far.
    scope.set(".", rest.cwd);
    scope.merge(rest);
    return output;
  }

  private fork(node: SyntaxNode, scope: Scope, input: string | undefined): string {
    const { forked } = this;
    this.forked = true;
    const output = this.walk(node, scope.child(), input);
    this.forked = forked;
    return output;
  }

  private branch(node: SyntaxNode, scope: Scope, input: string | undefined, folder?: string): string {
    const branch = scope.child();
    if (folder !== undefined) branch.set(".", folder);
    this.conditional = true;
    const output = this.walk(node, branch, input);
    if (branch.cwd === folder) branch.variables.delete(".");
    scope.merge(branch);
    return output;
  }

  private call(definition: Definition, words: string[], scope: Scope, input: string | undefined): string {
    if (definition.running) {
      if (this.forked && !this.conditional) scope.signal("shell.fork-bomb");
      return UNKNOWN;
    }
    const { forked, conditional } = this;
    const inner = scope.child();
    inner.variables.set("@", words);
    this.forked = this.conditional = false;
    definition.called = definition.running = true;
    const output = this.inSource(definition.source, () => this.walk(definition.body, inner, input));
    definition.running = false;
    Object.assign(this, { forked, conditional });
    for (const [name, values] of inner.variables) if (name !== "@") scope.variables.set(name, values);
    return output;
  }

  private assign({ name, value, append }: Assignment, scope: Scope, target: Scope): void {
    const before = append ? (scope.get(name) ?? [UNKNOWN]) : [];
    const values =
      value.type === "Word"
        ? [(before[0] ?? "") + expandText(value, scope, this.visit)]
        : before.concat(value.elements.flatMap((word) => expandWord(word, scope, this.visit)));
    scope.spend(before.length + (before[0]?.length ?? 0));
    target.variables.set(name, values);
  }

  private command(node: Command, scope: Scope, input: string | undefined): string {
    scope.text = this.source.slice(node.pos, node.end);
    scope.spend(scope.text.length / 4);
    let words = node.name ? expandWord(node.name, scope, this.visit) : [];
    const fields: string[][] = [];
    for (const word of node.args) {
      if (word.type === "Word") fields.push(expandWord(word, scope, this.visit));
      else if (words[0] === "alias")
        fields.push([`${word.name}=${word.value.type === "Word" ? word.value.value : ""}`]);
      else this.assign(word, scope, scope);
    }
    words = words.concat(fields.flat());
    let own = scope;
    for (const prefix of node.prefix) {
      if (prefix.type !== "Assignment") continue;
      if (own === scope && words.length > 0) own = scope.child();
      this.assign(prefix, own, own);
    }
    return redirected(node.redirects, scope, input, this, (piped) => {
      if (words.length === 0) return piped === input ? "" : (piped ?? "");
      const definition = this.functions.get(words[0] as string);
      // `IFS= read name` sets its name in this shell.
      if (!definition) return invoke(words, words[0] === "read" ? scope : own, piped);
      const output = this.call(definition, words.slice(1), own, piped);
      // A definition may be in a branch that never ran, so the program of that name is judged as well.
      invoke(words, own.child(), piped);
      return output;
    });
  }
}
