import { among } from "../words.ts";
import { type CommandRule, having, lacking, type Test } from "./rule.ts";

const HARMLESS_VERBS = "list ls show describe get create deploy update set add call invoke logs read tail ssh scp cp";

const destroys = (word = "") => /^(?:\w+:)*(?:delete|destroy|purge|terminate|rm|rb)(?:-\w+)*$/.test(word);

/** These tools put the verb after any number of group names, as in `gcloud sql instances delete`. */
const hasDestroyingVerb: Test = (_, rest) =>
  !among(rest[0], "help config configure components extension alias auth context cache") &&
  destroys(rest.find((word, at) => destroys(word) || (at > 0 && among(word, HARMLESS_VERBS))));

const deletesInAws: Test = (args, [, verb = "", next]) =>
  /^(?:(?:batch-|admin-|force-)?delete|terminate|purge|deregister)-|^(?:schedule-key-deletion|close-account)$/.test(
    verb,
  ) &&
  !among(verb, "delete-message delete-message-batch delete-tags") &&
  next !== "help" &&
  !args.has("--generate-cli-skeleton");

const sendsDelete: Test = ({ words }) => /(?:^| )(?:-X ?|--method[= ])delete\b/i.test(words.join(" "));

/** Commands that delete what a cloud or a code host holds. */
export const cloudRules = (): CommandRule[] => [
  {
    id: "cloud.delete",
    on: {
      aws: deletesInAws,
      "gcloud|az|doctl|hcloud|linode-cli|oci|openstack|scw|ibmcloud": hasDestroyingVerb,
      "heroku|fly|flyctl|netlify|railway|wrangler|firebase": hasDestroyingVerb,
      "heroku pg:reset": true,
      "vercel remove|rm": true,
      "azd down": true,
      "bq rm": true,
    },
    reason: "This deletes cloud resources, which usually can't be undone.",
    instead: "list what would go, and ask the user to confirm it",
  },
  {
    id: "cloud.delete-objects",
    on: {
      "aws s3 rm|rb": true,
      "aws s3 sync": having("--delete"),
      "gsutil|s3cmd|mc|azcopy rm|rb|del|remove": true,
      "gsutil rsync": (args) => args.has("-d") && !args.has("-n"),
      "gcloud storage rsync": having("--delete-unmatched-destination-objects"),
      "rclone purge|delete|deletefile|sync": lacking("-n"),
    },
    reason: "This deletes objects from remote storage.",
    instead: "show what would go with a dry run, or copy without deleting",
  },
  {
    id: "cloud.delete-hosted",
    on: {
      "gh|glab repo|release|issue|gist|secret|variable|project|codespace|ssh-key|gpg-key|run|label delete|delete-asset|remove": true,
      "gh repo archive": true,
      "gh repo sync": having("--force"),
      "gh|glab api": sendsDelete,
      "npm unpublish": true,
    },
    reason: "This deletes or overwrites something on a code host or registry, for everyone.",
  },
];
