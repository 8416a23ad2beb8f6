import { among } from "../words.ts";
import { type CommandRule, having, lacking, type Test } from "./rule.ts";

/** One pod by name is restarted by its controller, and that is how it is usually restarted. */
const deletesMoreThanAPod: Test = (args, [kind = ""]) =>
  !among(kind.split("/")[0], "pod pods po") ||
  args.has("--all", "-A", "--all-namespaces", "--force", "-l", "--selector");

/** Commands that destroy what infrastructure code, clusters and container engines hold. */
export const infrastructureRules = (): CommandRule[] => [
  {
    id: "infra.destroy",
    on: {
      "terraform|tofu|terragrunt destroy|destroy-all": true,
      "terraform|tofu|terragrunt apply": having("-destroy", "--destroy"),
      "terragrunt run-all|run|stack": (args) => args.says("destroy") || (args.says("apply") && args.says("-destroy")),
      "pulumi destroy|down|dn": lacking("--preview-only"),
      "cdk|cdktf destroy": true,
      "sam delete": true,
      "serverless|sls|sst remove": true,
    },
    reason: "This destroys the infrastructure that the code manages.",
    instead: "show what would go first, as with `terraform plan -destroy`",
  },
  {
    id: "infra.unreviewed-apply",
    on: { "terraform|tofu|terragrunt apply": having("-auto-approve", "--auto-approve") },
    reason: "This applies a plan that nobody has seen, which may replace or destroy resources.",
    instead: "`terraform plan -out=plan`, and apply that file once it has been read",
  },
  {
    id: "infra.state",
    on: {
      "terraform|tofu|terragrunt state rm|push": lacking("-dry-run"),
      "terraform|tofu|terragrunt workspace delete": true,
      "terraform|tofu|terragrunt force-unlock": true,
      "pulumi stack rm|remove": true,
      "pulumi state delete|remove": true,
    },
    reason: "This removes or overrides the state that tracks live infrastructure.",
  },
  {
    id: "cluster.delete",
    on: {
      "kubectl|oc delete": deletesMoreThanAPod,
      "kubectl|oc drain|delete-project": true,
      "kubectl|oc replace": having("--force"),
      "kubectl|oc apply": having("--prune"),
      "kubectl|oc scale": ({ words }) => /--replicas[= ]0\b/.test(words.join(" ")),
      "helm uninstall|delete|del|un": true,
      "helmfile destroy|delete": true,
      "eksctl|kops delete": true,
      "kubeadm reset": true,
      "argocd app|appset|proj|cluster delete|rm": true,
      "flux uninstall|delete": true,
      "velero backup|schedule delete": true,
      "nomad job stop": having("-purge"),
      "consul kv delete": true,
      "etcdctl del": true,
      "vault kv delete|destroy": true,
      "vault kv metadata delete": true,
      "vault secrets|auth disable": true,
    },
    reason: "This removes live resources from a cluster, perhaps with their data.",
    instead: "show what would go first, with `--dry-run` where the tool has it",
  },
  {
    id: "container.delete-volumes",
    on: {
      "docker|podman|nerdctl volume rm|remove|prune": true,
      "docker|podman|nerdctl system prune": having("--volumes", "-a", "--all"),
      "podman system reset": true,
      "docker|podman|nerdctl compose down|rm": having("-v", "--volumes"),
      "docker-compose|podman-compose down|rm": having("-v", "--volumes"),
      "docker stack|service rm|remove|down": true,
    },
    reason: "This deletes container volumes, images or services, and the data in them.",
    instead: "stop or remove the containers alone, as with `docker compose down`",
  },
  {
    id: "container.delete-machine",
    on: {
      "vagrant destroy": true,
      "virsh undefine|vol-delete|vol-wipe|pool-delete": true,
      "vboxmanage unregistervm": having("--delete"),
      "multipass|lxc|incus delete|purge": true,
    },
    reason: "This deletes a virtual machine and its disks.",
    instead: "stop it",
  },
];
