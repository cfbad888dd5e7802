"""Compilers, build systems and linters for C and C++."""

from monitor.policy.effects.forms import GlobalOptions
from monitor.policy.effects.programs.tasks import check, formatter, is_a_check, version

_COMPILERS = "cc|c++|gcc|g++|clang|clang++"
_PATTERNS = {
    "target": lambda target: target == "all" or is_a_check(target),
    "warning": r"[a-z][a-z\d+=-]*",  # not -Wl,… or -Wp,…, which pass any option on
    "feature": r"syntax-only|PIC|pic|PIE|openmp|no-[a-z-]+|sanitize=[a-z,-]+|stack-protector",
    "standard": r"td=\w[\w+]*|tatic|hared",  # of -std=c11, -static and -shared
    "setting": r"CMAKE_(?:BUILD_TYPE|EXPORT_COMPILE_COMMANDS|CX?X?_STANDARD)=\w+"
    r"|(?:BUILD|ENABLE|WITH)_\w+=(?:ON|OFF)",
    "jobs": r"\d+",
}

# fmt: off
ROWS = [
    version(f"{_COMPILERS}|cmake|ctest|ninja|meson|clang-format|clang-tidy|cppcheck"),
    check(_COMPILERS, """-c -S -w -g=? -O=? -I= -L= -l= -D= -U= -W=warning -f=feature -s=?standard
          -pedantic -pthread -march= -o=write+output""", "mention...",
          "gcc -std=c11 -Wall -O2 -o build/a a.c -lm; clang++ -fsyntax-only a.cc",
          "gcc a.c -o /usr/bin/ls; gcc -wrapper a a.c; gcc -fplugin=a a.c; gcc -Wl,-o,a a.c; "
          "gcc a.c -o a.c; gcc @options; gcc -specs=a a.c", unless="@*", patterns=_PATTERNS),
    GlobalOptions("clang-tidy", has_letters=False),
    check("cmake", "-S=mention -B=write+output -G= -D=setting", "mention+project",
          "cmake -S . -B build -DCMAKE_BUILD_TYPE=Debug; cmake ..",
          "cmake -E rm -rf a; cmake -P a.cmake; cmake --install build; cmake -DCMAKE_AR=a .",
          patterns={**_PATTERNS, "project": r"\.\.?/?"}),
    check("cmake --build", "-j=? -v -t=target --target=target --parallel --config= --verbose",
          "mention jobs", "cmake --build build -j 4 --target test",
          "cmake --build build --target install; cmake --build a -t test install",
          patterns=_PATTERNS),
    check("ctest", """-V -VV -N -j= -R= -E= -L= -C= --parallel= --test-dir=mention --verbose
          --output-on-failure --rerun-failed --timeout=""", "", "ctest --output-on-failure -j 4",
          "ctest -S a.cmake; ctest -D Experimental"),
    check("ninja", "-v -j= -k= -C=folder", "target...", "ninja -C build; ninja test",
          "ninja install; ninja -t clean", patterns=_PATTERNS),
    check("meson compile|test", "-v -j= -C=folder --verbose --print-errorlogs --suite=", "",
          "meson test -C build", "meson install; meson test --wrapper a"),
    formatter("clang-format", "-i -n --dry-run --Werror --style=", "clang-format -i a.c",
              "clang-format --files=a"),
    formatter("clang-tidy|cppcheck",
              "-q -p=mention --quiet --fix --checks= -checks= --enable= --std=",
              "clang-tidy -p build a.c", "clang-tidy --load=a a.c; cppcheck --addon=a ."),
]
