import { readFileSync } from "node:fs";
import { attempt } from "./errors.ts";

export interface ProcessStatus {
  name: string;
  isZombie: boolean;
  parent: number;
  /** The leader of its session. */
  leader: number;
  /** In clock ticks since boot. */
  started: number;
}

/** What Linux's /proc says of a process. Undefined if it is gone or hidden. */
export function processStatus(pid: number | "self"): ProcessStatus | undefined {
  const stat = attempt(() => readFileSync(`/proc/${pid}/stat`, "utf8"));
  if (!stat) return undefined;
  // The name may hold spaces and brackets of its own.
  const nameEnd = stat.lastIndexOf(")");
  const fields = stat.slice(nameEnd + 2).split(" ");
  return {
    name: stat.slice(stat.indexOf("(") + 1, nameEnd),
    isZombie: fields[0] === "Z",
    parent: Number(fields[1]),
    leader: Number(fields[3]),
    started: Number(fields[19]),
  };
}
