import { isGlob } from "../glob.ts";
import { isWithin, locate, type Site } from "../site.ts";
import { type Signal, type Step, stopsAtLink, type Touch } from "../step.ts";
import { FOUND, LISTED, UNKNOWN } from "../words.ts";

/** How deeply commands may nest in one another. */
const MAX_DEPTH = 100;

/** Loops, variables and nested scripts can multiply the work; it may not outgrow the text by more than this. */
export const WORK_PER_CHARACTER = 16;

/** The pieces of syntax, commands and paths that one action may come to. Each costs far more than a character. */
export const MAX_PIECES = 300_000;

/** Thrown when a command takes more work than its size allows. */
class TooComplex extends Error {}

/** What the reading of one action gathers, and the means to go on reading from anywhere inside it. */
export interface Reading {
  site: Site;
  steps: Step[];
  /** What the command itself wrote to files, in case it goes on to run them. */
  files: Map<string, string>;
  /** The symbolic links that the command made. */
  links: { path: string; target: string }[];
  /** The work left, in characters. */
  budget: number;
  /** The pieces left. */
  pieces: number;
  exhausted?: boolean;
  /** Whether a PowerShell or cmd command turned up in text that was read as POSIX shell. */
  sawWindows?: boolean;
  /** Reads shell text and gives what it prints. */
  script(text: string, scope: Scope, input?: string): string;
  /** Reads one command whose words are known, and gives what it prints. */
  run(words: string[], scope: Scope, input: string | undefined): string;
}

/** A shell's state at one point in a command. */
export class Scope {
  readonly variables = new Map<string, string[]>();
  readonly depth: number;
  remote: boolean;
  /** Whether xargs supplies the arguments. */
  fed: boolean;
  /** Whether the text being read was PowerShell or cmd. */
  windows: boolean;
  /** The simple command being read, as it was written. */
  text: string;

  constructor(
    readonly reading: Reading,
    private readonly parent?: Scope,
  ) {
    this.depth = parent ? parent.depth + 1 : 0;
    this.remote = parent?.remote ?? false;
    this.fed = parent?.fed ?? false;
    this.windows = parent?.windows ?? false;
    this.text = parent?.text ?? "";
    if (this.depth > MAX_DEPTH) throw new TooComplex();
  }

  /** A subshell, whose changes stay its own. */
  child(): Scope {
    return new Scope(this.reading, this);
  }

  get cwd(): string {
    return this.get(".")?.[0] ?? this.reading.site.cwd;
  }

  /** A variable's elements. */
  get(name: string): string[] | undefined {
    return this.variables.get(name) ?? this.parent?.get(name);
  }

  set(name: string, ...values: string[]): void {
    this.variables.set(name, values);
  }

  changeFolder(path: string): void {
    this.set("OLDPWD", this.cwd || "/");
    this.set(".", this.locate(path));
  }

  locate(path: string): string {
    const { cwd } = this;
    this.spend(cwd.length / 4);
    return locate(path, cwd, this.reading.site);
  }

  /** What is done to the path that a word names. */
  touch(kind: Touch["kind"], given: string, tree = false): Touch {
    // As a part of a name, as in `out-$n.txt`, a listed word is not a file.
    const word = given.indexOf(LISTED) > 0 ? given.replaceAll(LISTED, UNKNOWN) : given;
    this.count(isGlob(word) ? 6 : 1);
    const at = word.indexOf(FOUND);
    if (at < 0) return { kind, path: this.locate(word), tree, throughLink: word.endsWith("/") };
    const found = word.slice(at + 2);
    return { kind, path: this.locate(word.slice(0, at)), tree, found: found.includes("..") ? UNKNOWN : found };
  }

  /** Takes over the changes of a branch that may not have run: what had another value before is now unknown. */
  merge(branch: Scope): void {
    for (const [name, values] of branch.variables) {
      const before = name === "." ? [this.cwd] : this.get(name);
      if (before === undefined) this.variables.set(name, values);
      else if (before.join() !== values.join()) this.set(name, name === "." ? `/${UNKNOWN}` : UNKNOWN);
    }
  }

  spend(work: number): void {
    this.reading.budget -= work;
    if (this.reading.budget < 0) throw new TooComplex();
  }

  count(pieces: number): void {
    this.reading.pieces -= pieces;
    if (this.reading.pieces < 0) throw new TooComplex();
  }

  /** Does some reading. If that proves too much it is marked so, and later reading gets only its own length's share. */
  bounded(length: number, read: () => void): void {
    const { reading } = this;
    if (reading.pieces < 0) return;
    if (reading.exhausted) reading.budget = length * WORK_PER_CHARACTER;
    try {
      read();
    } catch (error) {
      if (!(error instanceof TooComplex || error instanceof RangeError)) throw error;
      if (reading.exhausted) return;
      this.signal("shell.too-complex");
      reading.exhausted = true;
      reading.pieces = MAX_PIECES / 10;
    }
  }

  record(step: Partial<Step>): void {
    for (const { path, target } of this.reading.links) {
      const passing = step.touches?.filter(
        (touch) => isWithin(touch.path, path) && (touch.path !== path || !stopsAtLink(touch)),
      );
      for (const touch of passing ?? []) step.touches?.push({ ...touch, path: target + touch.path.slice(path.length) });
    }
    this.reading.steps.push({
      text: this.text,
      cwd: this.cwd,
      touches: [],
      remote: this.remote,
      fed: this.fed,
      ...step,
    });
  }

  signal(signal: Signal): void {
    this.record({ signal });
  }
}
