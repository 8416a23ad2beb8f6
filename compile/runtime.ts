import { join } from "node:path";
import { UserError } from "../src/core/errors.ts";
import { executableName, type Target } from "./targets.ts";

/** The path of this Bun's build for a target, fetched from the npm registry into `.cache/` the first time. */
export async function runtimeFor(target: Target): Promise<string> {
  const name = `@oven/bun-${target.replace("arm64", "aarch64")}`;
  const folder = join(import.meta.dir, `../.cache/runtimes/${target}`);
  await Bun.write(join(folder, "package.json"), JSON.stringify({ dependencies: { [name]: Bun.version } }));
  const { success, stderr } = Bun.spawnSync(
    [process.execPath, "install", "--no-save", "--ignore-scripts", "--os=*", "--cpu=*", "--libc=*"],
    { cwd: folder },
  );
  if (!success) throw new UserError(`Could not fetch ${name}@${Bun.version}:\n${stderr.toString().trim()}`);
  return join(folder, "node_modules", name, "bin", executableName("bun", target));
}
