import { join } from "node:path";
import { parseArgs } from "node:util";
import { messageOf } from "../src/core/errors.ts";
import { compile } from "./compile.ts";

try {
  const { values } = parseArgs({
    options: {
      "gateway-url": { type: "string" },
      "backend-url": { type: "string" },
      outfile: { type: "string", default: join(import.meta.dir, "../dist/unbound-agy") },
    },
  });
  await compile({ outfile: values.outfile, gatewayUrl: values["gateway-url"], backendUrl: values["backend-url"] });
  console.log(`Built ${values.outfile}`);
} catch (error) {
  console.error(error instanceof AggregateError ? error : `✖ ${messageOf(error)}`);
  process.exit(1);
}
