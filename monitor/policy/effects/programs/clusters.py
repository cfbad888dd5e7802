"""Kubernetes, Helm and other schedulers."""

import re

from monitor.policy.effects.forms import Form, GlobalOptions
from monitor.policy.effects.model import READ_ONLY
from monitor.policy.effects.programs.verbs import STOPS_A_SERVICE, destructive

_KUBECTL = "kubectl|oc"
_DELETES = "deletes cluster resources"

# fmt: off
ROWS = [
    GlobalOptions(_KUBECTL, "-n= --namespace= --context= --request-timeout=", anywhere=True,
                  untrusted="--kubeconfig= -s= --server= --cluster= --user= --token= --as= -v="),
    # Whole objects are left out (`describe`, `-o yaml`), because they hold variables' values.
    Form(f"{_KUBECTL} get", "-A --all-namespaces -l= --selector= --field-selector= --no-headers"
         " --show-labels --sort-by= -o=format --output=format", "resource...", READ_ONLY,
         patterns={"resource": r"(?i)(?!.*secret)[\w./,-]+", "format": "wide|name"},
         examples=["kubectl -n shop get pods -o wide", "kubectl get deploy/api"],
         but_not=["kubectl get secrets", "kubectl get pods,Secret", "kubectl get cm a -o yaml",
                  "kubectl get --raw /api", "kubectl get pods --server a"]),
    Form(f"{_KUBECTL} logs", "-c= --container= -l= -p --previous --tail= --since= --timestamps",
         "text...", READ_ONLY, examples=["kubectl logs a --tail=9"], but_not=["oc logs -f a"]),
    Form(f"{_KUBECTL} version|api-resources|api-versions|explain|top", "--client -A", "text...",
         READ_ONLY, examples=["kubectl top pods"], but_not=["kubectl cluster-info dump"]),
    Form(f"{_KUBECTL} config current-context|get-contexts", "", "text...", READ_ONLY,
         examples=["kubectl config get-contexts"], but_not=["kubectl config view --raw"]),
    Form(f"{_KUBECTL} apply|auth|describe|label|annotate|patch|port-forward|wait",
         operands="mention...", examples=["kubectl auth can-i delete pods"], but_not=["kubectl"]),
    Form(f"{_KUBECTL} rollout *", operands="mention...",
         examples=["kubectl rollout status deploy/a"], but_not=["kubectl rollout"]),
    Form(f"{_KUBECTL} exec|run|debug|rsh", "-i -t --rm", "text command", is_remote=True,
         untrusted="-c= --container= --image= --env= --restart= --target=",
         examples=["kubectl exec -it api -c app -- ls"], but_not=["kubectl get pods"]),
    destructive(f"{_KUBECTL} delete", _DELETES, "kubectl -n a delete pod b",
                "kubectl delete pod b --dry-run=client"),
    destructive(f"{_KUBECTL} delete", "deletes a namespace or a volume, with all that is in it",
                "kubectl delete ns shop", "kubectl delete pod a",
                when="ns ns/* namespace namespace[s/]* pv pvc pv/* pvc/* persistentvolume*"),
    destructive(f"{_KUBECTL} apply|replace", _DELETES, "kubectl apply --prune -f .",
                "kubectl apply -f .", when="--prune --force"),
    destructive(f"{_KUBECTL} drain|cordon", "takes a node out of service", "kubectl drain a",
                "kubectl uncordon a"),
    destructive(f"{_KUBECTL} taint", "evicts a node's pods", "kubectl taint node a b=c:NoExecute",
                "kubectl taint node a b:NoExecute-", when="*:NoExecute"),
    destructive(f"{_KUBECTL} scale", STOPS_A_SERVICE, "kubectl scale deploy a --replicas 0",
                "kubectl scale deploy a --replicas=2", when="--replicas=0"),
    destructive(f"{_KUBECTL} patch", STOPS_A_SERVICE, "kubectl patch deploy a -p 'replicas: 0'",
                "kubectl patch deploy a -p 'replicas: 10'",
                test=lambda it: re.search(r'replicas[\\": ]+0', it.text)),

    GlobalOptions("helm", "-n= --namespace= --kube-context=", anywhere=True,
                  untrusted="--kubeconfig="),
    Form("helm list|ls|history|version", "-a -A -q --all --all-namespaces --short", "text",
         READ_ONLY, examples=["helm list -A"], but_not=["helm get values shop"]),
    Form("helm install|upgrade|template|status", operands="mention...",
         examples=["helm template a ./chart"], but_not=["helm uninstall a"]),
    destructive("helm uninstall|un|delete|del", "deletes a release and its resources",
                "helm -n a uninstall b", "helm uninstall b --dry-run"),
    destructive("helm rollback", "replaces a release with an older one", "helm rollback a 1",
                "helm history a"),
    destructive("helm upgrade", "replaces a release's resources or values", "helm upgrade --force",
                "helm upgrade a b", when="--force --reset-values"),
    destructive("nomad", STOPS_A_SERVICE, "nomad job stop a", "nomad job status a",
                when="stop drain"),
]
