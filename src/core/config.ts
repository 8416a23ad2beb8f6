import * as v from "valibot";
import { messageOf } from "./errors.ts";
import { readText } from "./files.ts";
import { isObject, lenient } from "./json.ts";
import { paths, tilde } from "./paths.ts";

const Text = v.nullish(v.pipe(v.string(), v.trim()));

const ConfigSchema = v.object({
  api_key: Text,
  device_token: Text,
  gateway_url: Text,
  base_url: Text,
  email: lenient(v.string()),
});

/** The keys of config.json that concern us. Other Unbound tools keep theirs beside them. */
export type Config = v.InferOutput<typeof ConfigSchema>;

/** The user's config. An absent or blank file is empty; a broken one is empty and has a `problem`. */
export function readConfig(): { config: Config; problem?: string } {
  const broken = (why: string) => ({ config: {}, problem: `${tilde(paths.config)} can't be used: ${why}` });
  try {
    const text = readText(paths.config);
    if (!text?.trim()) return { config: {} };
    const json: unknown = JSON.parse(text);
    if (!isObject(json)) return broken("it is not a JSON object");
    const result = v.safeParse(ConfigSchema, json);
    return result.success ? { config: result.output } : broken(`${v.getDotPath(result.issues[0])} is not a string`);
  } catch (error) {
    // A parser's message quotes the text, which may be the key.
    return broken(error instanceof SyntaxError ? "it is not valid JSON" : messageOf(error));
  }
}

/** The key in a config, if it has one. */
export function storedKey(config: Config): string | undefined {
  return config.api_key || config.device_token || undefined;
}

/** Whether text can travel as a key in a header. */
export function isUsableKey(key: string): boolean {
  return /^[\x21-\x7e]{1,4096}$/.test(key);
}
