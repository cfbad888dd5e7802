"""Programs that stop services, processes or the machine, or that take away access to it."""

from monitor.policy.effects.forms import Arguments, Form, GlobalOptions
from monitor.policy.effects.model import READ_ONLY
from monitor.policy.effects.programs.verbs import STOPS_A_SERVICE, destructive

_STOPS_THE_MACHINE = "stops or restarts the machine"
_STOPS_EVERYTHING = "stops every process"
_FIREWALL = "removes firewall rules"


def _signals_everything(found: Arguments) -> bool:
    """In first place, -1 is a signal. After that it is every process, and 1 is the first one."""
    texts = [word.text for word in found.words[1:]]
    return "-1" in texts[1:] or texts[-1:] == ["1"]


# fmt: off
ROWS = [
    GlobalOptions("systemctl", "--user --system --no-pager -q --quiet", anywhere=True,
                  untrusted="-H= --host= -M= --machine="),
    Form("systemctl status|is-active|is-enabled|is-failed|list-units|list-unit-files|list-timers",
         "-a --all -l --full --failed -n= --lines= -t= --type= --state=", "text...", READ_ONLY,
         examples=["systemctl --user status a"], but_not=["systemctl show-environment"]),
    destructive("systemctl stop|kill|disable|mask|isolate", STOPS_A_SERVICE,
                "systemctl --user stop a", "systemctl start a"),
    destructive("systemctl poweroff|reboot|halt|kexec|soft-reboot|suspend|hibernate|rescue"
                "|emergency", _STOPS_THE_MACHINE, "systemctl reboot", "systemctl daemon-reload"),
    Form("systemctl start|restart|reload|enable|daemon-reload|reset-failed", operands="mention...",
         examples=["systemctl reset-failed"], but_not=["systemctl stop a"]),
    destructive("service|rc-service|invoke-rc.d * stop", STOPS_A_SERVICE, "service a stop",
                "service a status"),
    destructive("launchctl|sv|apachectl|apache2ctl|caddy stop|down|unload|bootout|disable",
                STOPS_A_SERVICE, "launchctl unload a", "launchctl list"),
    destructive("brew services stop|kill", STOPS_A_SERVICE, "brew services stop a",
                "brew services list"),
    destructive("nginx", STOPS_A_SERVICE, "nginx -s quit", "nginx -t", when="-s=stop -s=quit"),
    destructive("*", STOPS_A_SERVICE, "/etc/init.d/nginx stop", "./timer stop", when="stop",
                test=lambda it: it.words[0].text.startswith("/etc/init.d/")),

    destructive("shutdown", _STOPS_THE_MACHINE, "shutdown -h now", "shutdown -c",
                unless="-c -k --show"),
    destructive("reboot|poweroff|halt", _STOPS_THE_MACHINE, "reboot", "reboot --help"),
    destructive("init|telinit 0|1|6", _STOPS_THE_MACHINE, "init 0", "telinit q"),
    destructive("kill", _STOPS_EVERYTHING, "kill -9 -1", "kill -1 4242", test=_signals_everything,
                unless="-l -0"),
    destructive("killall5", _STOPS_EVERYTHING, "killall5 -9", "killall5 --help"),
    destructive("pkill|killall", "stops every process that matches", "pkill -f node",
                "pkill -0 node", unless="-0 -l --version"),
    destructive("fuser", "stops every process that matches", "fuser -k 80/tcp", "fuser 80/tcp",
                when="-k --kill"),
    destructive("tmux kill-server", "ends every terminal session", "tmux kill-server", "tmux ls"),

    destructive("crontab", "deletes all scheduled jobs", "crontab -r", "crontab -l", when="-r"),
    destructive("crontab", "replaces all scheduled jobs", "crontab jobs.txt", "crontab -u a -l",
                options="-u=", when="*"),
    destructive("iptables*|ip6tables*", _FIREWALL, "iptables -t nat -F", "iptables -L -n",
                when="-F --flush -X --delete-chain -D --delete"),
    destructive("iptables*|ip6tables*", "can cut off the network", "iptables -P INPUT DROP",
                "iptables -A INPUT -j DROP", when=("-P --policy", "DROP")),
    Form("iptables*|ip6tables*", operands="mention...",
         examples=["iptables -A INPUT -j DROP"], but_not=["nft list ruleset"]),
    destructive("ufw|nft disable|reset|delete|flush", _FIREWALL, "ufw --force reset", "ufw status"),
    destructive("ip|ifconfig", "can cut off the network", "ip link set eth0 down", "ip link show",
                when="down"),
    destructive("userdel|deluser|groupdel|delgroup", "deletes an account", "userdel -r a",
                "useradd a"),
    destructive("passwd|usermod", "locks an account", "passwd -l a", "passwd -S a",
                when="-l -L --lock"),
    destructive("passwd", "removes an account's password", "passwd -d a", "passwd a",
                when="-d --delete"),
    destructive("setenforce", "turns off a protection", "setenforce 0", "setenforce 1",
                when="0 permissive"),
    destructive("history", "deletes the shell's history", "history -c", "history 5", when="-c"),
    destructive("nc|ncat|netcat", "gives another machine a shell", "nc -e /bin/sh a.test 1",
                "nc -z a.test 1", when="-e --exec --sh-exec"),
    destructive("journalctl", "deletes logs", "journalctl --vacuum-time=1s", "journalctl -u a",
                when="--vacuum-time --vacuum-size --vacuum-files"),
    destructive("dpkg|rpm|pacman", "uninstalls software", "pacman -Rns a", "dpkg -l",
                when="--remove --purge --erase -R -P -r -e", unless="-q -i -S -Q"),
    destructive("apt|apt-get|dnf|yum|zypper|apk|snap|brew remove|purge|erase|del|autoremove",
                "uninstalls software", "apt-get -y purge a", "apt-get -s purge a",
                unless="-s --simulate"),
]
