"""Databases, caches, queues and backups, and the frameworks that reset a database."""

import re

from monitor.policy.effects.forms import Arguments, Form, GlobalOptions
from monitor.policy.effects.model import Loss, loss
from monitor.policy.effects.programs.sql import ESCAPED_STRING, texts_given
from monitor.policy.effects.programs.verbs import DROPS_DATA, STOPS_A_SERVICE, destructive

_DROPS_A_DATABASE = "drops a database"
_RESETS = "resets a database"
_REVERTS = "reverts migrations, which can drop data"
_REPLACES = "replaces a database's contents"
_DELETES_BACKUPS = "deletes backups"
_DISCARDS_MESSAGES = "discards queued messages"

_REDIS_COMMANDS = {
    "empties a data store": r"flushall|flushdb|swapdb|replicaof(?! no)|slaveof(?! no)|cluster reset"
    r"|(?:script|function) flush|eval .*\bflush(?:all|db)",
    "deletes keys": r"del|unlink|xtrim|eval .*\b(?:del|unlink)",
    "changes a server's settings": "config (?:set|rewrite)|acl deluser",
    STOPS_A_SERVICE: "shutdown|debug (?:segfault|sleep|crash.*)",
}
_MONGO_CALL = re.compile(
    r"\.(?:drop\w*|delete(?:One|Many)|remove|findOneAndDelete)\s*\(|\.updateMany\(\s*\{\s*\}"
    r"|Command\(\s*\{\s*(?:drop|delete)"
)


def _redis_losses(found: Arguments) -> list[Loss]:
    # What follows an unlisted option may be its value, so the command may start a word later.
    starts = range(1 + min(8, sum(not option.is_listed for option in found.options)))
    lines = [" ".join(word.text for word in found.operands[at:]) for at in starts]
    lines += set(re.split(r"\n|\\n", found.input or ""))
    return [
        loss(warning)
        for warning, pattern in _REDIS_COMMANDS.items()
        if any(re.match(rf"\s*(?:{pattern})\b", line, re.I) for line in lines)
    ]


def _drops_documents(found: Arguments) -> bool:
    texts = (re.sub(rf"(?m)^ *//.*|{ESCAPED_STRING}", "''", each) for each in texts_given(found))
    return any(map(_MONGO_CALL.search, texts))


def _flush_in_input(found: Arguments) -> list[Loss]:
    flushes = re.search(r"(?im)^(?:flush_all|flushall|flushdb)\b", found.input or "")
    return [loss("empties a data store")] if flushes else []


# fmt: off
ROWS = [
    destructive("dropdb|pg_dropcluster", _DROPS_A_DATABASE, "dropdb shop", "createdb shop"),
    destructive("dropuser", "drops a database user", "dropuser app", "createuser app"),
    destructive("pg_resetwal", "discards a database's log", "pg_resetwal a", "pg_resetwal -n a",
                unless="-n"),
    destructive("pg_restore", _REPLACES, "pg_restore -c -d a b", "pg_restore -l b",
                when="-c --clean"),
    destructive("pg_ctl|pg_ctlcluster", STOPS_A_SERVICE, "pg_ctl stop", "pg_ctl status",
                when="stop kill"),
    destructive("mongorestore|mongoimport", _REPLACES, "mongorestore --drop", "mongorestore",
                when="--drop"),

    Form("redis-cli|valkey-cli|keydb-cli", "-h= -p= -a= -n= -u= -s= -r= -i= --user= --pattern=",
         "mention...", runs_anything=True, effects=_redis_losses,
         examples=["redis-cli -n 1 get a"], but_not=["redis-server"]),
    Form("mongo|mongosh", operands="mention...", runs_anything=True,
         examples=["mongosh shop"], but_not=["mongodump"]),
    destructive("mongo|mongosh", DROPS_DATA, "mongosh --eval 'db.a.drop()'",
                "mongosh --eval 'db.a.find({b: \".drop()\"})'", test=_drops_documents),
    Form("nc|ncat|netcat|telnet|socat", effects=_flush_in_input,
         examples=["echo flush_all | nc a 11211"], but_not=["echo flush_all"]),
    destructive("memflush|memcflush", "empties a data store", "memflush", "memcstat"),
    destructive("splunk clean", DROPS_DATA, "splunk clean eventdata", "splunk status"),
    destructive("algolia|meilisearch|nodetool", DROPS_DATA, "algolia indices clear a",
                "algolia indices list", when="clear clearsnapshot"),

    destructive("kafka-consumer-groups*", "skips or repeats queued messages",
                "kafka-consumer-groups.sh --reset-offsets --execute",
                "kafka-consumer-groups.sh --reset-offsets", when=("--reset-offsets", "--execute")),
    destructive("kafka-delete-records*", _DISCARDS_MESSAGES, "kafka-delete-records.sh",
                "kafka-delete-records.sh --help"),
    destructive("kafka-acls*|kafka-configs*", "deletes a broker's settings", "kafka-acls --remove",
                "kafka-acls --list", when="--remove --delete-config"),
    destructive("rabbitmqctl", STOPS_A_SERVICE, "rabbitmqctl stop_app", "rabbitmqctl status",
                when="stop stop_app forget_cluster_node"),

    destructive("restic forget", _DELETES_BACKUPS, "restic -r a forget b", "restic snapshots"),
    destructive("borg compact|recreate", _DELETES_BACKUPS, "borg compact a", "borg list a"),

    # The rule for verbs already covers `rails db:drop`, `prisma migrate reset` and the like.
    destructive("rails|rake", _REPLACES, "rails db:schema:load", "rails db:schema:dump",
                when="db:schema:load db:structure:load db:setup db:seed:replant db:fixtures:load"),
    destructive("rails|rake|mix|php|artisan|knex|sequelize*|typeorm|dbmate|liquibase", _REVERTS,
                "mix ecto.rollback", "mix ecto.migrate",
                when="rollback* *[:.]rollback db:migrate:down db:migrate:redo db:migrate:undo*"
                     " migrate:down migration:revert down"),
    destructive("alembic|flask|goose|migrate|diesel|sqlx|flyway", _REVERTS, "alembic downgrade -1",
                "alembic upgrade head", when="downgrade down down-to redo revert undo"),
    destructive("python|django-admin|manage.py", _REVERTS, "python manage.py migrate a zero",
                "python manage.py migrate a", when=("migrate", "zero")),
    destructive("php|artisan|sail", _RESETS, "php artisan migrate:fresh", "php artisan migrate",
                when="migrate:fresh migrate:refresh doctrine:fixtures:load"),
    destructive("flyway|mvn|mvnw|gradle|gradlew", _RESETS, "mvn flyway:clean", "mvn clean",
                when="flyway:clean flywayClean"),
    destructive("flyway clean", _RESETS, "flyway -url=a clean", "flyway migrate"),
    GlobalOptions("flyway|liquibase", has_letters=False),
    destructive("prisma|drizzle-kit", _RESETS, "prisma db push --force-reset", "prisma db push",
                when=("push", "--force-reset --accept-data-loss --force")),
    destructive("supabase stop", DROPS_DATA, "supabase stop --no-backup", "supabase stop",
                when="--no-backup"),
    destructive("supabase migration down", _REVERTS, "supabase migration down",
                "supabase migration up"),
]
