import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { digest } from "../core/digest.ts";
import { attempt } from "../core/errors.ts";
import { appendPrivate, listFolder, readText, writePrivate } from "../core/files.ts";
import { statePath } from "../core/paths.ts";
import type { Event } from "./events.ts";

// One file for each event, in a folder for each destination. A name sorts by time and says enough to group by.

export const MAX_EVENTS = 50_000;
const MAX_AGE_MS = 30 * 86_400_000;
const ABANDONED_MS = 3_600_000;

const SPOOL = statePath("spool");
const DROPS = statePath("dropped.jsonl");

/** An event on disk, as far as its name tells. */
export interface Waiting {
  file: string;
  time: number;
  kind: string;
  /** A digest of the conversation. */
  conversation: string;
}

export type DropCause = "full" | "expired" | "rejected" | "corrupt";

const timeOf = (name: string) => Number.parseInt(name, 10);
const isEvent = (name: string) => name.endsWith(".json");

/** The folder of one destination's events. */
export function spoolFolder(destination: string): string {
  return join(SPOOL, destination);
}

/** Stores an event for delivery. Throws if the disk won't take it. */
export function queue(destination: string, event: Event): void {
  const name = `${Date.now()}-${event.kind}-${digest(event.conversation).slice(0, 12)}-${crypto.randomUUID().slice(0, 8)}.json`;
  writePrivate(join(spoolFolder(destination), name), JSON.stringify({ v: 1, ...event }));
}

/** A destination's events, oldest first. */
export function* waitingFor(destination: string): Generator<Waiting> {
  const folder = spoolFolder(destination);
  for (const name of listFolder(folder)) {
    const [, kind = "", conversation = ""] = name.split("-");
    if (isEvent(name)) yield { file: join(folder, name), time: timeOf(name), kind, conversation };
  }
}

/** Removes events that are done with. */
export function remove(items: Pick<Waiting, "file">[]): void {
  for (const { file } of items) rmSync(file, { force: true });
}

/** Removes events that will never arrive, and counts them. */
export function drop(items: Pick<Waiting, "file">[], cause: DropCause): void {
  if (items.length === 0) return;
  remove(items);
  attempt(() => appendPrivate(DROPS, `${JSON.stringify({ v: 1, time: Date.now(), cause, count: items.length })}\n`));
}

/** An event's content. Undefined if it is gone, or was corrupt and has now been dropped. */
export function readEvent(item: Waiting): Event | undefined {
  try {
    const text = readText(item.file);
    const Stored = v.looseObject({ v: v.literal(1), kind: v.literal(item.kind), conversation: v.string() });
    return text === undefined ? undefined : (v.parse(Stored, JSON.parse(text)) as unknown as Event);
  } catch {
    drop([item], "corrupt");
    return undefined;
  }
}

/** Holds the spool to its age and size, oldest out first, and clears what killed writers left. */
export function trimSpool(): void {
  const folders = listFolder(SPOOL).map((destination) => {
    const folder = spoolFolder(destination);
    return { names: listFolder(folder), locate: (name: string) => ({ file: join(folder, name) }) };
  });
  const times = Float64Array.from(folders.flatMap(({ names }) => names.filter(isEvent).map(timeOf))).sort();
  let excess = times.length - MAX_EVENTS;
  const newestExcess = times[excess - 1] ?? 0;
  const now = Date.now();

  for (const { names, locate } of folders) {
    remove(names.filter((name) => !isEvent(name) && now - timeOf(name) > ABANDONED_MS).map(locate));
    const expired = (name: string) => now - timeOf(name) > MAX_AGE_MS;
    const over = (name: string) => timeOf(name) <= newestExcess && excess-- > 0;
    const doomed = names.filter((name) => isEvent(name) && (over(name) || expired(name)));
    drop(doomed.filter(expired).map(locate), "expired");
    drop(doomed.filter((name) => !expired(name)).map(locate), "full");
  }
}

/** Changes whenever a destination's folder does. */
export function spoolVersion(destination: string): number | undefined {
  return statSync(spoolFolder(destination), { throwIfNoEntry: false })?.mtimeMs;
}

export interface SpoolStatus {
  /** Events by destination (see `destinationOf`), with the time of the oldest. Empty destinations are left out. */
  waiting: { destination: string; count: number; oldest: number }[];
  /** Every loss so far. */
  drops: { time: number; cause: DropCause; count: number }[];
}

/** What is waiting and what was lost. It changes nothing. */
export function spoolStatus(): SpoolStatus {
  const waiting = listFolder(SPOOL).flatMap((destination) => {
    const names = listFolder(spoolFolder(destination)).filter(isEvent);
    return names[0] ? { destination, count: names.length, oldest: timeOf(names[0]) } : [];
  });
  const drops = attempt(() => Bun.JSONL.parse(readText(DROPS) ?? "")) ?? [];
  return { waiting, drops: drops as SpoolStatus["drops"] };
}
