import { among } from "../words.ts";
import { type CommandRule, having } from "./rule.ts";

/** Commands that print secrets from a store. Secrets in files are a path rule. */
export const credentialRules = (): CommandRule[] => [
  {
    id: "secrets.export",
    on: {
      "security dump-keychain|export": true,
      "security find-generic-password|find-internet-password": having("-w", "-g"),
      "gpg|gpg2": having("--export-secret-keys", "--export-secret-key", "--export-secret-subkeys"),
      "secret-tool lookup|search": true,
      "kubectl|oc get secret|secrets": (args) =>
        args.values("-o", "--output").some((format) => !among(format, "name wide")),
      "kubectl|oc config view": having("--raw"),
      "gh auth token": true,
    },
    reason: "This prints stored keys or passwords into the conversation.",
    instead: "let the tool that needs the secret read it itself",
  },
];
