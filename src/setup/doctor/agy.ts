import { type Agy, INSTALL_AGY, isAtLeast } from "../../agy/cli-find.ts";
import { listHooks, listsCommand } from "../../agy/cli-hooks.ts";
import { GROUP, isOurCommand } from "../../agy/hook-group.ts";
import { paths, tilde } from "../../core/paths.ts";
import { type Check, fail, ok, skip, warn } from "./check.ts";

const UPDATE_AGY = `Update agy: \`${INSTALL_AGY}\`.`;

/** Something that some versions of agy get wrong: those from `from`, and before `until`. */
interface Gap {
  from?: string;
  until?: string;
  what: string;
  /** Whether, as things stand, it keeps every hook from running. */
  isFatal?(): boolean;
}

const GAPS: Gap[] = [
  { until: "1.0.9", what: "Some set-ups never run hooks." },
  { until: "1.1.2", what: "An ask may run without a prompt." },
  { until: "1.1.10", what: "Prompt checks and turn logs are not reliable." },
  { until: "1.2.4", what: "A token budget can drop hooks.json without a word." },
  {
    until: "1.4.7",
    what: "Hooks don't load with ADC sign-in (AGY_ADC_AUTH).",
    isFatal: () => process.env.AGY_ADC_AUTH === "true",
  },
  { until: "1.4.11", what: "A prompt that the gateway denies is not stopped." },
  { from: "1.1.22", until: "1.5.5", what: "Hooks may not load with GEMINI_API_KEY sign-in." },
  { from: "1.5.0", what: "Tool calls made from /btw may not reach hooks." },
];

function gapsOf(agy: Agy): Gap[] {
  return GAPS.filter(({ from = "0.0.0", until }) => isAtLeast(agy, from) && !(until && isAtLeast(agy, until)));
}

/** Is agy there, and what does its version get wrong? */
export const agyCheck: Check = {
  id: "agy",
  title: "agy",
  async run(exam) {
    const { agy, problem } = await exam.agy();
    if (!agy) {
      // Not a failure: the IDE and the desktop app run the same hooks with no CLI.
      return warn("no-agy", problem, `Unless you use only the IDE or the desktop app, run \`${INSTALL_AGY}\`.`);
    }
    if (!agy.version) return warn("old-agy", `${tilde(agy.path)} does not tell its version.`, UPDATE_AGY);
    const gaps = gapsOf(agy);
    const name = `${agy.version}, at ${tilde(agy.path)}`;
    const fatal = gaps.find((gap) => gap.isFatal?.());
    if (fatal) return fail("hooks-unsupported", `${name}. ${fatal.what}`, UPDATE_AGY);
    const notes = gaps.map(({ what }) => what);
    if (!gaps.some(({ until }) => until)) return ok(`${name}.`, notes);
    return warn("old-agy", `${name}, has gaps that later versions close.`, UPDATE_AGY, notes);
  },
};

/** Does agy itself say that it loaded the hook? */
export const listingCheck: Check = {
  id: "listing",
  title: "agy's view",
  needs: ["agy", "registration", "workspace"],
  async run(exam) {
    const { agy } = await exam.agy();
    if (!agy) return skip("There is no agy to ask.");
    // Asked from home, since agy may run the hooks of a checkout that it starts in.
    const listing = await listHooks(agy, { deadline: exam.deadline, cwd: paths.home });
    if (listing.status === "signed-out") return skip("agy is signed out, so it can't list its hooks.");
    if (listing.status === "unsupported") return skip(`${listing.why}.`);
    if (listing.status !== "listed") {
      const fix = "Run `agy -p /hooks --output-format json` to see why.";
      return warn("no-listing", `agy could not list its hooks: ${listing.why}.`, fix);
    }
    const ours = listing.groups.filter(({ name }) => name === GROUP);
    if (listsCommand(ours, isOurCommand)) return ok("agy lists the hook as loaded.");
    const fix = `If an alias or wrapper starts agy with --gemini_dir or another HOME, remove that. Or update agy: \`${INSTALL_AGY}\`.`;
    return fail("not-loaded", "agy says that it has not loaded the hook.", fix);
  },
};
