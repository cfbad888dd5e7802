"""The usual checks of .NET, Swift, Dart, PHP, Scala and Zig."""

from monitor.policy.effects.programs.tasks import check, formatter, names_a_task, rewritten, version

# fmt: off
ROWS = [
    version("dotnet|swift|dart|flutter|php|composer"),
    check("dotnet build|test|format", """-c= -f= -v= --configuration= --framework= --verbosity=
          --no-build --no-restore --nologo --filter= --verify-no-changes""", "mention",
          "dotnet test -c Release --no-build", "dotnet build -t:Publish; dotnet build @options",
          unless="@* /*:*", effects=rewritten),
    check("swift build|test", "-c= -v --configuration= --filter= --skip= --parallel --build-tests",
          "", "swift test --filter Parser", "swift run; swift build -Xswiftc a"),
    check("dart|flutter test|analyze", "--coverage --name= --plain-name= --fatal-infos --no-pub",
          "mention...", "flutter test test/a_test.dart", "flutter test -d phone; dart run"),
    formatter("dart format", "--set-exit-if-changed", "dart format .", "dart format /"),
    check("phpunit|pest", "--filter= --testsuite= --group= --testdox --stop-on-failure",
          "mention...", "vendor/bin/phpunit --filter a", "phpunit --bootstrap a.php"),
    check("phpstan analyse|analyze", "-l= --level= --no-progress --memory-limit=", "mention...",
          "vendor/bin/phpstan analyse src", "phpstan analyse -a a.php"),
    check("php -l", "", "read...", "php -l a.php", "php a.php; php -l -d a=b a.php"),
    check("composer test|lint|check|validate", "", "", "composer test", "composer test deploy"),
    check("sbt", "", "task...", "sbt compile test", "sbt; sbt test publish", test=names_a_task),
    check("zig build", "--summary=", "task...", "zig build test", "zig build run; zig build -p /"),
]
