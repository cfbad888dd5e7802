"""The paths that hold secrets, and those that decide what later commands run. Data only.

.netrc  .config/gh    wherever it is, with all that is inside it
/etc/shadow  ~/bin    from the root, or from a home folder
*.pem                 * stands for any part of a name. A name that starts with it is a file's.
"""

SECRETS = """
    .env .env.* .env-* .env_* *.env .envrc .flaskenv .dev.vars
    credentials.json credentials.yml credentials.yaml credentials.toml credentials.ini
    credentials.txt credentials.xml credentials.csv credentials.db .credentials .credentials.json
    secrets.json secrets.yml secrets.yaml secrets.toml secrets.ini secrets.txt secrets.properties
    secret.json secret.yml secret.yaml secret.toml secret.ini secret.txt
    client_secret*.json service-account*.json service_account*.json serviceaccountkey.json
    application_default_credentials.json

    *.pem *.key *.p12 *.pfx *.p8 *.ppk *.jks *.keystore *.keytab *.kdbx *.keychain *.keychain-db
    .ssh id_rsa* id_dsa* id_ecdsa* id_ed25519* ssh_host_*_key .gnupg .password-store
    .local/share/keyrings Library/Keychains .config/sops .config/age .config/op .vault-token
    .vault_pass .vault_pass.txt .vault-password .htpasswd

    .netrc _netrc .authinfo .authinfo.gpg .git-credentials .config/git/credentials .gitcookies
    .config/gh gh/hosts.yml .config/hub .config/glab-cli .config/github-copilot .subversion/auth

    .npmrc ~/.yarnrc ~/.yarnrc.yml ~/.bunfig.toml .pypirc .config/pypoetry/auth.toml
    .config/pip/pip.conf .pip/pip.conf .cargo/credentials .cargo/credentials.toml
    .gem/credentials .local/share/gem/credentials ~/.bundle/config .m2/settings.xml
    .m2/settings-security.xml .gradle/gradle.properties .composer/auth.json
    .config/composer/auth.json .nuget/NuGet/NuGet.Config .hex/hex.config

    .aws .azure .config/gcloud .gsutil .boto .s3cfg .passwd-s3fs .oci .aliyun .config/doctl
    .config/hcloud .config/linode-cli .config/scw .config/openstack .config/rclone .rclone.conf
    .fly/config.yml .config/netlify .netlify/config.json com.vercel.cli .wrangler/config
    .config/configstore/firebase-tools.json .cloudflared .databrickscfg .config/stripe .sentryclirc
    .kube kubeconfig *.kubeconfig .docker/config.json .dockercfg containers/auth.json
    .config/helm/registry .config/helm/repositories.yaml .config/argocd
    .terraformrc credentials.tfrc.json *.tfstate *.tfstate.backup

    .pgpass .pg_service.conf .my.cnf .mylogin.cnf .dbt/profiles.yml .snowsql/config .msmtprc
    .huggingface/token .cache/huggingface/token .cache/huggingface/stored_tokens .kaggle
    .claude.json .codex/auth.json .gemini/oauth_creds.json .config/anthropic
    .bash_history .zsh_history .psql_history .mysql_history

    /etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/master.passwd /etc/security/opasswd
    /etc/ssl/private /etc/kubernetes/*.conf /etc/rancher/k3s/k3s.yaml /etc/wireguard
    /etc/mysql/debian.cnf /etc/apt/auth.conf /etc/apt/auth.conf.d
    /etc/NetworkManager/system-connections /run/secrets /var/run/secrets /run/credentials
    /proc/*/environ /proc/*/task/*/environ /proc/*/mem /dev/mem
"""

# Files with these names hold secrets. Folders with them, such as a package of code, do not.
SECRET_FILES = "credentials environ shadow gshadow kcore"

# These look like secrets, and are made to be shared.
NOT_SECRETS = """
    .env*.example .env*.sample .env*.template .env*.dist .env*-example .env*-sample .env.example.*
    example.env sample.env template.env id_*.pub process.env import.meta.env .env/bin .env/lib
"""

# A glob that matches one of these as well as a secret, as `*config*` does, is not aimed at it.
ORDINARY_NAMES = """
    config.json config tsconfig.json kubernetes application.json application_a.json client.json
    client_a.json service.json service-a.json service_a.json account.json default.json history
    keys.py state.json settings.json index.json .gitignore
"""

DECIDE_WHAT_RUNS = {
    "git's settings": """
        .git/config .git/config.worktree .git/commondir .git/info/attributes .git/modules/*/config
        .git/worktrees/*/config.worktree .gitconfig .config/git /etc/gitconfig
    """,
    "git's hooks": ".git/hooks .git/modules/*/hooks .githooks .husky",
    "shell start-up": """
        .bashrc .bash_profile .bash_login .bash_logout .bash_aliases .bashrc.d .profile .zshrc
        .zshenv .zprofile .zlogin .zlogout .kshrc .cshrc .tcshrc .config/fish .oh-my-zsh .envrc
        .pam_environment .config/environment.d /etc/profile /etc/profile.d /etc/bash.bashrc
        /etc/bashrc /etc/zsh /etc/zshrc /etc/zshenv /etc/zprofile /etc/fish /etc/environment
    """,
    "a folder on PATH": """
        /bin /sbin /usr/bin /usr/sbin /usr/local/bin /usr/local/sbin /usr/local/go/bin /snap/bin
        /opt/homebrew/bin ~/bin ~/go/bin .local/bin .cargo/bin .bun/bin .deno/bin .volta/bin
        .nvm/versions/*/*/bin .pyenv/shims .rbenv/shims .asdf/shims .local/share/mise/shims
        .venv/bin venv/bin node_modules/.bin
    """,
    "scheduled jobs": "/etc/crontab /etc/cron.* /etc/anacrontab /var/spool/cron /var/spool/at",
    "services": """
        /etc/systemd /lib/systemd /usr/lib/systemd .config/systemd .config/autostart /etc/init.d
        /etc/rc.local Library/LaunchAgents Library/LaunchDaemons
    """,
    "preloaded code": """
        /etc/ld.so.preload /etc/ld.so.conf /etc/ld.so.conf.d sitecustomize.py usercustomize.py
        site-packages/*.pth dist-packages/*.pth
    """,
    "logins and sudo": """
        /etc/passwd /etc/group /etc/sudoers /etc/sudoers.d /etc/pam.d /etc/ssh
    """,
    "a tool's settings": """
        .ripgreprc ~/.jq ~/.curlrc ~/.wgetrc ~/.cargo/config ~/.cargo/config.toml .config/go/env
        .gradle/init.d .gradle/init.gradle .hg/hgrc .hgrc
    """,
}

DISKS = """
    /dev/sd* /dev/hd* /dev/vd* /dev/xvd* /dev/nvme* /dev/mmcblk* /dev/md* /dev/dm-* /dev/loop*
    /dev/nbd* /dev/disk* /dev/rdisk* /dev/mapper /dev/block /dev/root /dev/mtd*
"""

# The machine needs these to start, or writing to them controls the kernel.
SYSTEM_FILES = """
    /boot /sys /proc/sys /proc/sysrq-trigger /dev/kmem /dev/port /etc/fstab /lib /lib64
    /usr/lib64 /var/lib/dpkg /var/lib/rpm
"""
SYSTEM_DATA = "/etc /var/lib /var/spool"  # writing there is ordinary, and deleting is not

# Changing everything in one of these breaks the machine, or every account on it.
SYSTEM_FOLDERS = "bin boot dev etc home lib lib64 opt proc root sbin srv sys usr var Users System"
