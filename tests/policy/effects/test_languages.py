"""What scripts for sed, awk and jq do, with sed and awk themselves as the judges."""

import random
import shutil
import subprocess

import pytest

from monitor.policy.effects.languages import ScriptEffects, read_awk, read_jq, read_sed


@pytest.mark.parametrize(
    ("read", "text", "expected"),
    [
        (read_sed, r"/^a/,+2{s|a/b|w|gI;p}; $!d; 0~2y/ab/cd/", ScriptEffects()),
        (read_sed, r":a;N;$!ba;s/\n/[ /g", ScriptEffects()),
        (read_sed, "1i we; w a", ScriptEffects()),
        (read_sed, "1r a b\ns/a/b/w c\n$W d", ScriptEffects(reads=("a b",), writes=("c", "d"))),
        (read_awk, '$3 > 9 || /a|b/ { printf "%d > |", ($1 > 2); n += $2 / 2 }', ScriptEffects()),
        (read_awk, '{ print $1 >> "a.txt" }', ScriptEffects(writes=("a.txt",))),
        (read_awk, 'BEGIN { print ENVIRON["A"] }', ScriptEffects(shows_environment=True)),
        (read_jq, '{env: .env} | select(.name == "env")', ScriptEffects()),
        (read_jq, r'"\(env.A)"', ScriptEffects(shows_environment=True)),
        (read_jq, "{$ ENV}", ScriptEffects(shows_environment=True)),
    ],
)
def test_a_script_says_what_it_opens(read, text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(
    ("read", "text"),
    [
        (read_sed, "1e ls"),
        (read_sed, "s/a/b/ge"),
        (read_sed, "s/[/]/x/w f/"),
        (read_sed, "b a;i x\\\nw f"),
        (read_awk, '{ print | "sh" }'),
        (read_awk, '{ print > $1 ".txt" }'),
        (read_awk, '{ print > "a" $1 }'),
        (read_awk, '{ print "x" > "/inet/tcp/0/a.test/80" }'),
        (read_awk, 'BEGIN { getline a < "b" }'),
        (read_awk, 'BEGIN { ARGV[ARGC++] = "b" } 1'),
        (read_awk, '{ if (a) /"/; print > "b"; /"/ }'),
        (read_awk, '@load "a"'),
        (read_jq, 'load("a")'),
    ],
)
def test_a_script_that_may_do_anything_is_not_understood(read, text):
    assert not read(text).is_understood


def scripts(pieces, count, longest):
    chance = random.Random(1)
    made = ("".join(chance.choices(pieces, k=chance.randint(2, longest))) for _ in range(count))
    return sorted(set(made))


def test_sed_agrees_that_the_scripts_said_to_only_print_do():
    def is_refused(script):
        ran = subprocess.run(["sed", "--sandbox", script], input=b"", capture_output=True)
        return b"disabled in sandbox mode" in ran.stderr

    if not is_refused("w f"):
        pytest.skip("GNU sed is the judge")
    pieces = [
        *"///|#\\[]^;, pe1\n{}:bya",
        "s/",
        "s|",
        "w f",
        "[:alpha:]",
        "/p",
        "s/a/",
        "/g",
        "\\/",
    ]
    suspect = [each for each in scripts(pieces, 8000, 7) if "w" in each or "e" in each]
    printing = [each for each in suspect if read_sed(each) == ScriptEffects()]
    assert len(printing) > 100
    assert list(filter(is_refused, printing)) == []


@pytest.mark.skipif(not shutil.which("awk"), reason="awk is the judge")
def test_awk_agrees_that_the_scripts_said_to_only_print_do(tmp_path):
    pieces = [*'//""()#;\n1,a', "print ", "print 1", '>"f"', '>"f"', "a++", "/a/", "\\"]
    suspect = [f"BEGIN{{{each}\n}}" for each in scripts(pieces, 8000, 7) if ">" in each]
    printing = [each for each in suspect if "print" in each and read_awk(each) == ScriptEffects()]
    assert len(printing) > 50
    for script in [*printing, 'BEGIN{print 1>"judged"}']:
        subprocess.run(["awk", script], input=b"", capture_output=True, cwd=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["judged"]
