"""The commands that discard work in version control systems other than git."""

from monitor.policy.effects.programs.verbs import destructive

_DISCARDS = "discards uncommitted work"

# fmt: off
ROWS = [
    destructive("svn|hg|sl|bzr|p4|fossil revert", _DISCARDS, "svn revert -R .", "svn status"),
    destructive("hg|sl update|up|checkout|goto", _DISCARDS, "hg update -C", "hg update default",
                when="-C --clean"),
    destructive("jj restore", _DISCARDS, "jj restore a.py", "jj new"),
    destructive("hg|jj strip|abandon", "discards commits", "jj abandon", "hg log"),
]
