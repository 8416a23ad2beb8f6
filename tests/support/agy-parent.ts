// Compiled under the name agy, this stands above a hook in the process tree, with whatever arguments a test gives it.
const hook = Bun.spawn(["/bin/sh", "-c", process.env.HOOK_COMMAND], { stdio: ["inherit", "inherit", "inherit"] });
process.exit(await hook.exited);
