/** A list of `count` things, each made from its number. */
export const many = (count, make) => Array.from({ length: count }, (_, n) => make(n));

const SUBJECTS = [
  (n) => ({ command: `tool-${n} deploy` }),
  (n) => ({ command: `npm run release-${n}`, unless: "--dry-run" }),
  (n) => ({ write: `services/app-${n}/**/*.sql` }),
  (n) => ({ mcp: `server-${n}/delete_*` }),
];

/** A policy file with rules of every kind, as a person would lay it out. */
export function customRules(count) {
  const rule = (n) => ({
    id: `team.rule-${n}`,
    decision: "deny",
    ...SUBJECTS[n % 4](n),
    reason: "Ask the team first.",
  });
  return JSON.stringify({ version: 1, rules: many(count, rule) }, null, 2);
}
