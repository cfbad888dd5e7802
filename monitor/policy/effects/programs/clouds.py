"""Clouds, object stores and infrastructure as code. `verbs.py` finds most of their deletions."""

from monitor.policy.effects.forms import Form, GlobalOptions
from monitor.policy.effects.model import READ_ONLY
from monitor.policy.effects.programs.verbs import (
    DELETES,
    NO_ACT,
    STOPS_A_SERVICE,
    by_its_verb,
    destructive,
)

_TERRAFORM = "terraform|tofu|terragrunt"
_DELETES_FILES = "deletes stored files"
_MIRRORS = "deletes files that the source lacks"
_DESTROYS = "destroys infrastructure"
_UNREVIEWED = "changes infrastructure without a review"
_FORGETS = "discards the record of infrastructure"
_USUAL_VERBS = "list|describe|show|create|deploy|update"

# fmt: off
ROWS = [
    GlobalOptions("aws", "--profile= --region= --output= --query= --no-cli-pager", anywhere=True,
                  untrusted="--endpoint-url= --ca-bundle= --color= --cli-read-timeout="),
    Form("aws * *", operands="mention...", examples=["aws s3 ls"], but_not=["aws s3"]),
    by_its_verb("aws *", ["aws --region a logs delete-log-group", "aws s3 rm s3://a/b"],
                ["aws s3 ls s3://delete", "aws ec2 delete-vpc help"], unless=f"{NO_ACT} help"),
    destructive("aws * schedule-*-deletion|close-account|release-address", DELETES,
                "aws kms schedule-key-deletion", "aws kms cancel-key-deletion", unless="help"),
    destructive("aws * stop-instances|stop-db-*|stop-task", STOPS_A_SERVICE,
                "aws ec2 stop-instances", "aws ec2 start-instances", unless="help"),
    destructive("aws route53 change-resource-record-sets", "deletes DNS records",
                "aws route53 change-resource-record-sets --change-batch '{\"Action\":\"DELETE\"}'",
                "aws route53 change-resource-record-sets", test=lambda it: "DELETE" in it.text),
    destructive("aws iam detach-*", "revokes access", "aws iam detach-role-policy",
                "aws iam attach-role-policy", unless="help"),
    destructive("aws s3 rb", "deletes a bucket", "aws s3 rb s3://a", "aws s3 mb s3://a"),
    destructive("aws s3 mv", _DELETES_FILES, "aws s3 mv s3://a b", "aws s3 cp s3://a b"),
    destructive("dvc gc", _DELETES_FILES, "dvc gc -w -c", "dvc gc -w --dry", unless="--dry"),
    destructive("aws s3 sync", _MIRRORS, "aws s3 sync . s3://a --delete", "aws s3 sync . s3://a",
                when="--delete"),

    # Their verbs come after any number of groups, some of which have names like `logs`.
    GlobalOptions("gcloud|az", "--project= --account= --subscription= --quiet", anywhere=True),
    *(Form(f"gcloud|az {'* ' * depth}{_USUAL_VERBS}", operands="mention...",
           examples=[f"gcloud {'a ' * depth}list"], but_not=["gcloud list"])
      for depth in range(1, 5)),
    destructive("gcloud|az", DELETES, "gcloud logging logs delete a", "gcloud logging logs list",
                when="delete delete-batch destroy purge rm", unless="help -h"),
    destructive("gcloud|az", STOPS_A_SERVICE, "az vm deallocate -n a", "az vm start -n a",
                when="stop deallocate", unless="help -h"),
    destructive("gcloud sql backups restore", "replaces a database's contents",
                "gcloud sql backups restore 1", "gcloud sql backups list"),
    destructive("gcloud storage rsync", _MIRRORS,
                "gcloud storage rsync a b --delete-unmatched-destination-objects",
                "gcloud storage rsync a b", when="--delete-unmatched-destination-objects"),
    destructive("az|azcopy", _MIRRORS, "azcopy sync a b --delete-destination=true",
                "azcopy sync a b", when="--delete-destination"),
    GlobalOptions("gsutil", "-m -q", untrusted="-o= -h= -u="),
    destructive("gsutil|s3cmd|s5cmd|mc rm|rb|del", _DELETES_FILES, "gsutil -m rm gs://a/b",
                "gsutil ls gs://a"),
    destructive("gsutil rsync", _MIRRORS, "gsutil rsync -rd a b", "gsutil rsync -dn a b",
                when="-d", unless="-n"),
    destructive("mc|s3cmd mirror|sync", _MIRRORS, "mc mirror --remove a b", "mc mirror a b",
                when="--remove --delete-removed"),
    destructive("rclone sync|bisync", _MIRRORS, "rclone sync a b:", "rclone sync -n a b:",
                unless="-n"),
    destructive("rclone delete|deletefile|purge|cleanup|dedupe|rmdir|rmdirs|move|moveto",
                _DELETES_FILES, "rclone purge a:", "rclone copy a b:", unless="-n"),
    destructive("railway|vagrant|modal|kamal|fly|flyctl|heroku|pm2|supervisorctl", STOPS_A_SERVICE,
                "modal app stop a", "modal app list", when="down halt stop kill ps:stop"),
    destructive("vault", "disables secrets or a way to log in", "vault secrets disable a",
                "vault secrets list", when="disable seal"),
    destructive("heroku|fly|flyctl|netlify|supabase|railway", "deletes settings or secrets",
                "heroku config:unset A", "heroku config", when="unset *:unset"),

    GlobalOptions(_TERRAFORM, "-chdir=folder", has_letters=False),
    Form(f"{_TERRAFORM} init|plan|apply|show|output|import", operands="mention...",
         examples=["terraform plan -destroy"], but_not=["terraform destroy"]),
    Form(f"{_TERRAFORM} state|workspace list|show|select", operands="mention...",
         examples=["terraform state list"], but_not=["terraform workspace delete a"]),
    Form("terraform|tofu version", "-json", "", READ_ONLY,
         examples=["terraform version"], but_not=["terraform output"]),
    destructive(f"{_TERRAFORM}|pulumi|cdk|cdktf", _DESTROYS, "terragrunt run-all destroy",
                "terraform plan -destroy", when="destroy down", unless="-help --preview-only"),
    destructive(_TERRAFORM, _DESTROYS, "terraform apply -destroy", "terraform plan -destroy",
                when=("apply", "-destroy --destroy -replace")),
    destructive(_TERRAFORM, _UNREVIEWED, "terraform apply -auto-approve", "terraform apply",
                when=("apply", "-auto-approve --auto-approve")),
    destructive(f"{_TERRAFORM} state rm|push|mv", _FORGETS, "terraform state rm a.b",
                "terraform state rm -dry-run a.b", unless="-dry-run"),
    destructive(f"{_TERRAFORM} taint", "marks a resource to be destroyed", "terraform taint a.b",
                "terraform untaint a.b"),
    destructive(f"{_TERRAFORM} force-unlock", "breaks the lock on infrastructure's record",
                "terraform force-unlock 1", "terraform plan"),
    destructive("pulumi up|update", _UNREVIEWED, "pulumi up -y", "pulumi up",
                when="-y --yes -f --skip-preview"),
    destructive("cdk deploy", _UNREVIEWED, "cdk deploy --require-approval never", "cdk deploy",
                when="--require-approval=never"),
    Form("ansible", operands="mention...", runs_anything=True,
         examples=["ansible all -m shell -a uptime"], but_not=["ansible-lint"]),
    destructive("ansible", DELETES, "ansible all -m file -a 'path=/a state=absent'",
                "ansible all -m ping", when="-a=*state=absent* --args=*state=absent*",
                unless="--check -C"),
]
