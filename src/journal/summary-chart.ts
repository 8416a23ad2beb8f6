import type { Decision } from "../core/verdict.ts";

/** Every time zone's hours begin on a quarter of an hour, so counts in such slots fit any of them. */
export const SLOT_MS = 15 * 60_000;

const HOUR_MS = 3_600_000;
const MAX_PERIODS = 48;

export type Unit = "hour" | "day";

/** The decisions of one local hour or day. */
export type Period = { start: string } & Record<Decision, number>;

const START_OF: Record<Unit, (date: Date) => number> = {
  // By subtraction, since setting the minutes is ambiguous in the hour that summer time repeats.
  hour: (date) => date.getTime() - (date.getTime() % 60_000) - date.getMinutes() * 60_000,
  day: (date) => date.setHours(0, 0, 0, 0),
};

/** The last 48 periods at most from `first` to `last`, empty ones included: hours for a day or less, else days. */
export function chartOf(
  slots: Map<number, Record<Decision, number>>,
  first: number,
  last: number,
  by: Unit = last - first <= 24 * HOUR_MS ? "hour" : "day",
): { by: Unit; periods: Period[] } {
  const startOf = (time: number) => START_OF[by](new Date(time));
  const periods = new Map<number, Period>();
  for (let start = startOf(last); start >= startOf(first) && periods.size < MAX_PERIODS; start = startOf(start - 1)) {
    periods.set(start, { start: new Date(start).toISOString(), allow: 0, ask: 0, deny: 0 });
  }
  for (const [slot, { allow, ask, deny }] of slots) {
    const period = periods.get(startOf(slot));
    if (!period) continue;
    period.allow += allow;
    period.ask += ask;
    period.deny += deny;
  }
  return { by, periods: [...periods.values()].reverse() };
}
