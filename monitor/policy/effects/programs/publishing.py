"""Publishing to registries, for the tools that have no file of their own here."""

from monitor.policy.effects.forms import Form
from monitor.policy.effects.programs.tasks import PUBLISHES

_TRIAL = "--dry-run --help"

# fmt: off
ROWS = [
    Form("docker|podman|nerdctl|buildah|helm|nuget|oras push", unless=_TRIAL, warns=PUBLISHES,
         examples=["docker push a/b:1", "helm push a.tgz oci://a.test"], but_not=["docker pull a"]),
    Form("docker|podman image|manifest|compose push", unless=_TRIAL, warns=PUBLISHES,
         examples=["docker image push a"], but_not=["docker image ls"]),
    Form("docker build|buildx", when="--push", warns=PUBLISHES,
         examples=["docker buildx build --push ."], but_not=["docker build ."]),
    Form("dotnet|pod|dart|flutter nuget|trunk|pub push|publish", unless=_TRIAL, warns=PUBLISHES,
         examples=["dotnet nuget push a", "dart pub publish"], but_not=["dotnet publish"]),
    Form("gh release create|upload", unless=f"{_TRIAL} -d --draft", warns="publishes a release",
         examples=["gh release create v1"], but_not=["gh release create v1 --draft"]),
]
