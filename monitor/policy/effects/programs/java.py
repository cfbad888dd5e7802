"""Maven, Gradle and the Java compiler."""

from monitor.policy.effects.forms import Form, GlobalOptions
from monitor.policy.effects.programs.tasks import (
    PUBLISHES,
    check,
    is_a_check,
    names_a_task,
    version,
)

_MAVEN = "mvn|mvnw|./mvnw"
_GRADLE = "gradle|gradlew|./gradlew"
# `clean` removes only what the build made, and passes only together with a check.
_MAVEN_PATTERNS = {
    "goal": r"clean|validate|compile|test-compile|test|package|verify|dependency:(?:tree|analyze)"
    r"|(?:checkstyle|spotless|spotbugs|pmd):check|spotless:apply|jacoco:(?:report|check)",
    "profile": lambda names: all(is_a_check(f"test-{name}") for name in names.split(",")),
    "property": r"(?:skipTests|skipITs|test|it\.test|maven\.test\.skip|failIfNoTests"
    r"|[a-z.]+\.skip|skip\.[a-z.]+|surefire\.failIfNoSpecifiedTests)(?:=[\w.,*#+!-]*)?",
}
_GRADLE_TASKS = """
    clean classes jar bootJar javadoc jacocoTestReport tasks dependencies help projects
"""


def _is_a_gradle_check(path: str) -> bool:
    task = path.rpartition(":")[2]  # what comes before it names a project
    return task in _GRADLE_TASKS.split() or is_a_check(
        task.removesuffix("Release").replace("ReleaseUnit", "Unit")
    )


# fmt: off
ROWS = [
    GlobalOptions("java|javac", has_letters=False),
    version("java|javac", "-version|--version"),
    version("mvn|gradle", "--version|-v"),
    check("./mvnw|./gradlew --version|-v", "", "", "./gradlew --version", "./gradlew -v publish"),
    check("javap", "-p -c -v -l -s", "mention...", "javap -p A.class", "javap -J-Da=b A"),
    check(_MAVEN, """-q -B -e -o -U -am -ntp -fae -pl= -T= -D=property --quiet --batch-mode --errors
          --offline --also-make --projects= --no-transfer-progress --fail-at-end
          -f=mention --file=mention -P=profile -V --show-version""", "goal...",
          "mvn -q clean test -Dtest=ParserTest; ./mvnw -pl api -am verify -DskipTests",
          "mvn clean; mvn test deploy; mvn exec:exec; mvn test -Djvm=a; mvn verify -Prelease",
          test=names_a_task, patterns=_MAVEN_PATTERNS),
    check(_GRADLE, """-q -i -s -x= --quiet --info --stacktrace --offline --no-daemon --continue
          --parallel --rerun --rerun-tasks --build-cache --no-build-cache --console= --tests=
          --warning-mode= --exclude-task= -p=folder --configuration= --no-configuration-cache
          --configuration-cache --max-workers=""", "task...",
          "./gradlew clean :app:test --tests 'a.*'; gradle build -x test; gradle spotlessCheck",
          "gradle clean; gradle build publish; gradle test -I a.gradle; gradle test --scan",
          test=names_a_task, patterns={"task": _is_a_gradle_check}),
    check("javac", """-g -Werror -Xlint -Xlint:all -cp= -classpath= --class-path= -sourcepath=
          --release= -source= -target= -encoding= -d=write+output""", "mention...",
          "javac -d out src/A.java", "javac -processor a A.java; javac @options", unless="@*"),
    Form(_MAVEN, when="deploy deploy:* release:perform", warns=PUBLISHES,
         examples=["mvn clean deploy"], but_not=["mvn install"]),
    Form(_GRADLE, when="publish* *:publish*", unless="*ToMavenLocal --dry-run -m", warns=PUBLISHES,
         examples=["./gradlew publish"], but_not=["gradle publishToMavenLocal"]),
]
