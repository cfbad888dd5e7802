"""Docker, and the programs that take the same commands."""

from monitor.policy.effects.forms import Form, GlobalOptions
from monitor.policy.effects.model import READ_ONLY
from monitor.policy.effects.programs.verbs import destructive

_DOCKER = "docker|podman|nerdctl"
_DELETES_CONTAINERS = "deletes containers"
_DELETES_IMAGES = "deletes images"
_DELETES_VOLUMES = "deletes volumes and their data"
_STOPS_CONTAINERS = "stops containers"

_LISTING = "-a -q -s -l -n= -f= --all --quiet --size --last= --filter= --format= --no-trunc"
_LOGS = "-t -n= --tail= --since= --until= --timestamps --no-color --no-log-prefix"
# These are listed so that the command that follows them is found.
_RUN_OPTIONS = (
    "-e= -h= -l= -m= -p= -u= -v= -w= --add-host= --cap-add= --cap-drop= --cpus= --device= --dns="
    " --entrypoint= --env= --env-file= --expose= --gpus= --hostname= --index= --ipc= --label="
    " --link= --memory= --mount= --name= --net= --network= --pid= --platform= --publish= --pull="
    " --restart= --security-opt= --shm-size= --tmpfs= --ulimit= --user= --volume= --volumes-from="
    " --workdir="
)
_COMPOSE_OPTIONS = "-f=mention --file=mention -p= --project-name= --profile="


# fmt: off
def _compose_rows(name: str, typed: str) -> list[Form]:
    return [
        Form(f"{name} *", operands="mention...",
             examples=[f"{typed} up -d"], but_not=[typed]),
        Form(f"{name} ps|ls|images", "-a -q --all --quiet --services --status= --format=",
             "text...", READ_ONLY, examples=[f"{typed} ps"], but_not=[f"{typed} config"]),
        Form(f"{name} logs", _LOGS, "text...", READ_ONLY,
             examples=[f"{typed} logs --tail 5 db"], but_not=[f"{typed} up"]),
        Form(f"{name} run|exec", "-d -i -t -T --rm", "text command", untrusted=_RUN_OPTIONS,
             is_remote=True, examples=[f"{typed} exec -T db ls"], but_not=[f"{typed} up"]),
        destructive(f"{name} down|rm", _DELETES_VOLUMES, f"{typed} -f a.yml down -v",
                    f"{typed} down", when="-v --volumes"),
        destructive(f"{name} down", _DELETES_IMAGES, f"{typed} down --rmi all", f"{typed} down",
                    when="--rmi"),
        destructive(f"{name} rm", _DELETES_CONTAINERS, f"{typed} rm -f", f"{typed} stop"),
    ]


ROWS = [
    GlobalOptions(_DOCKER, untrusted="-H= --host= -c= --context= --config= -l= --log-level="
                  " --connection= --url= --namespace= -f= --file= -p= --project-name= --profile="
                  " --env-file= --project-directory="),
    GlobalOptions("docker-compose|podman-compose", _COMPOSE_OPTIONS,
                  untrusted="--env-file= --project-directory="),
    *_compose_rows(f"{_DOCKER} compose", "docker compose"),
    *_compose_rows("docker-compose|podman-compose", "docker-compose"),

    # `inspect` and `history` are left out, because they print a container's variables.
    Form(f"{_DOCKER} ps|images|version|port", _LISTING, "text...", READ_ONLY,
         examples=["docker ps -a"], but_not=["docker inspect db", "docker -H a ps"]),
    Form(f"{_DOCKER} container|image|volume|network|context|system ls|list|df", _LISTING, "text...",
         READ_ONLY, examples=["docker volume ls -q"], but_not=["docker volume rm a"]),
    Form(f"{_DOCKER} logs", _LOGS, "text", READ_ONLY,
         examples=["docker logs --tail 50 db"], but_not=["docker logs -f db"]),
    Form(f"{_DOCKER} build|pull|push|tag|start|restart|inspect|cp", operands="mention...",
         examples=["docker build -t a ."], but_not=["docker rm a"]),
    Form(f"{_DOCKER} container|image|volume|network create|inspect", operands="mention...",
         examples=["docker volume inspect a"], but_not=["docker network rm a"]),
    Form(f"{_DOCKER} run|exec", "-d -i -t --rm", "text command", untrusted=_RUN_OPTIONS,
         is_remote=True, examples=["docker exec -it -u app db ls"], but_not=["docker ps"]),
    Form(f"{_DOCKER} container run|exec", "-d -i -t --rm", "text command", untrusted=_RUN_OPTIONS,
         is_remote=True, examples=["docker container exec db ls"], but_not=["docker container ls"]),

    destructive(f"{_DOCKER} rm", _DELETES_CONTAINERS, "docker rm -f db", "docker run --rm a"),
    destructive(f"{_DOCKER} container|pod rm|remove|prune", _DELETES_CONTAINERS,
                "docker container prune", "docker container ls"),
    destructive(f"{_DOCKER} rmi", _DELETES_IMAGES, "docker rmi a", "docker images"),
    destructive(f"{_DOCKER} image rm|remove|prune", _DELETES_IMAGES, "docker image prune -a",
                "docker image ls"),
    destructive(f"{_DOCKER} volume rm|remove|prune", _DELETES_VOLUMES, "docker volume rm a",
                "docker volume create a"),
    destructive(f"{_DOCKER} system prune|reset", "deletes containers, images and networks",
                "docker system prune", "docker system df"),
    destructive(_DOCKER, _DELETES_VOLUMES, "docker system prune --volumes", "docker system prune",
                when=("prune rm", "--volumes -v"), unless="run exec compose"),
    destructive(f"{_DOCKER} stop|kill", _STOPS_CONTAINERS, "docker kill db", "docker start db"),
    destructive(f"{_DOCKER} container|pod stop|kill", _STOPS_CONTAINERS, "docker container stop a",
                "docker container start a"),
    destructive("docker service scale", _STOPS_CONTAINERS, "docker service scale a=0",
                "docker service scale a=10", when="*=0"),
    destructive("docker swarm leave", "takes a node out of its cluster", "docker swarm leave -f",
                "docker swarm init"),
]
