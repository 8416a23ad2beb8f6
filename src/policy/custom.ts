import type { Action, McpTarget } from "../core/action.ts";
import { matchesCommand, scriptOf } from "./command-pattern.ts";
import { listOf } from "./files/format.ts";
import type { PolicyFile } from "./files/load.ts";
import type { CustomRule } from "./files/schema.ts";
import { isGlob, matchesNames, matchesText } from "./glob.ts";
import { type Args, programName } from "./shell/args.ts";
import { covers, foldCase, folderOf, locate, relation, type Site } from "./site.ts";
import { changes, type Touch } from "./step.ts";

function matchesMcp(pattern: string, { server, tool }: McpTarget): boolean {
  // agy respells a server's name when it joins it to a tool's.
  const plain = (name: string) => name.toLowerCase().replace(/[^\w*?/-]/g, "_");
  return matchesText(plain(pattern.includes("/") ? pattern : `${pattern}/*`), plain(`${server}/${tool}`));
}

/** A file's own rules. Each method gives those that match. */
export class CustomRules {
  private readonly rules: CustomRule[];
  private byProgram?: Map<string, CustomRule[]>;
  private readonly roots: string[];

  constructor(
    readonly file: PolicyFile,
    private readonly site: Site,
  ) {
    this.rules = file.document.rules ?? [];
    this.roots = file.owner === "project" ? [folderOf(folderOf(locate(file.path, "", site)))] : site.workspaces;
  }

  forTool(action: Action): CustomRule[] {
    const tool = action.tool.toLowerCase();
    return this.rules.filter((rule) => {
      if (rule.tool && listOf(rule.tool).some((pattern) => matchesText(pattern.toLowerCase(), tool))) return true;
      if (!rule.mcp || action.kind !== "mcp") return false;
      const matches = (target: McpTarget) => listOf(rule.mcp).some((pattern) => matchesMcp(pattern, target));
      return rule.decision === "allow" ? action.targets.every(matches) : action.targets.some(matches);
    });
  }

  forCommand(args: Args): CustomRule[] {
    const script = scriptOf(args);
    return script ? this.forProgram(args).concat(this.forProgram(script)) : this.forProgram(args);
  }

  private forProgram(args: Args): CustomRule[] {
    this.byProgram ??= this.index();
    const candidates = [...(this.byProgram.get(args.program) ?? []), ...(this.byProgram.get("*") ?? [])];
    // Most rules about a program are about another subcommand, which one search of the text shows.
    const text = args.words.join(" ");
    const matches = (pattern: string, rule: CustomRule) => {
      const subcommand = /\S\s+(\w[\w-]*)/.exec(pattern)?.[1] ?? "";
      return text.includes(subcommand) && matchesCommand(pattern, rule, args);
    };
    return candidates.filter((rule) => listOf(rule.command).some((pattern) => matches(pattern, rule)));
  }

  forTouch(touch: Touch): CustomRule[] {
    if (touch.kind === "mention") return [];
    const key = changes(touch) ? "write" : "read";
    const path = touch.found === undefined ? touch.path : `${touch.path}/${touch.found}`;
    const lower = path.toLowerCase();
    const removesTree = touch.tree === true && (touch.kind === "delete" || touch.kind === "move");
    const isWide = isGlob(path) || (removesTree && [...this.roots, this.site.home].some((root) => covers(path, root)));
    return this.rules.filter(
      (rule) =>
        rule[key] !== undefined &&
        listOf(rule[key]).some(
          (pattern) =>
            (isWide || lower.includes(firstWord(pattern))) &&
            this.matchesPath(pattern, path, rule.decision !== "allow", removesTree),
        ),
    );
  }

  private matchesPath(given: string, path: string, isCautious: boolean, removesTree: boolean): boolean {
    const pattern = foldCase(
      given
        .trim()
        .replaceAll("\\", "/")
        .replace(/^\$HOME\b/, "~"),
      this.site,
    );
    const isAnywhere =
      pattern.startsWith("**/") ||
      (!pattern.slice(0, -1).includes("/") && pattern !== "~" && pattern !== "." && pattern !== "/");
    const isRooted = /^(?:[/~]|[A-Za-z]:)/.test(pattern);
    return (isAnywhere ? ["/**"] : isRooted ? [""] : this.roots).some((root) => {
      const located = locate(pattern, root, this.site);
      if (matchesNames([...located.split("/"), "**"], path.split("/"))) return true;
      if (!isCautious || isAnywhere) return false;
      // A shell pattern may take the place in, and so does removing a folder above it.
      const fixed = isGlob(located) ? folderOf(located.slice(0, located.search(/[*?[]/))) : located;
      const how = relation(path, fixed);
      const isWhole = located === fixed || located === `${fixed}/**`;
      return (
        how !== undefined && (how === "above" || how === "same" ? removesTree || (how === "same" && isWhole) : isWhole)
      );
    });
  }

  private index(): Map<string, CustomRule[]> {
    const index = new Map<string, CustomRule[]>();
    for (const rule of this.rules) {
      if (!rule.command) continue;
      for (const pattern of listOf(rule.command)) {
        const program = programName(/\S+/.exec(pattern)?.[0] ?? "");
        index.getOrInsert(program.includes("*") || program.includes("?") ? "*" : program, []).push(rule);
      }
    }
    return index;
  }
}

/** A word that any path has to hold in order to match a pattern. */
function firstWord(pattern: string): string {
  const word = /[\w-]+/.exec(pattern)?.[0].toLowerCase() ?? "";
  return word === "home" || word === "private" || pattern.includes("..") ? "" : word;
}
