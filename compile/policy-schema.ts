import { join } from "node:path";
import { toJsonSchema } from "@valibot/to-json-schema";
import { PolicySchema } from "../src/policy/files/schema.ts";

/** Where the schema for editors is kept. */
export const SCHEMA_FILE: string = join(import.meta.dir, "../docs/policy.schema.json");

/** The policy file's JSON Schema. Checks that span several keys have no form in it. */
export function jsonSchema(): object {
  const schema = toJsonSchema(PolicySchema, { ignoreActions: ["check"] });
  return { title: "unbound-agy policy", allowComments: true, allowTrailingCommas: true, ...schema };
}

if (import.meta.main) {
  await Bun.write(SCHEMA_FILE, JSON.stringify(jsonSchema(), undefined, 2));
  await Bun.$`bun x biome format --write ${SCHEMA_FILE}`;
}
