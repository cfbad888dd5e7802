"""The programs of each family. Written by `python -m tests.program_index`."""

PROGRAMS = {
    "archives": """bsdtar bunzip2 bzip2 gtar gunzip gzip patch pigz rsync tar unxz unzip unzstd xz
        zip zipinfo zstd""",
    "c": """c++ cc clang clang++ clang-format clang-tidy cmake cppcheck ctest g++ gcc meson
        ninja""",
    "clouds": """ansible aws az azcopy cdk cdktf dvc fly flyctl gcloud gsutil heroku kamal mc modal
        netlify pm2 pulumi railway rclone s3cmd s5cmd supabase supervisorctl terraform terragrunt
        tofu vagrant vault""",
    "clusters": """helm kubectl nomad oc""",
    "containers": """docker docker-compose nerdctl podman podman-compose""",
    "data_stores": """alembic algolia artisan borg dbmate diesel django-admin drizzle-kit dropdb
        dropuser flask flyway goose gradle gradlew kafka-acls* kafka-configs* kafka-consumer-groups*
        kafka-delete-records* keydb-cli knex liquibase manage.py meilisearch memcflush memflush
        migrate mix mongo mongoimport mongorestore mongosh mvn mvnw nc ncat netcat nodetool pg_ctl
        pg_ctlcluster pg_dropcluster pg_resetwal pg_restore php prisma python rabbitmqctl rails rake
        redis-cli restic sail sequelize* socat splunk sqlx supabase telnet typeorm valkey-cli""",
    "disks": """badblocks blkdiscard btrfs cfdisk cgdisk cryptsetup ddrescue diskutil fdisk gdisk
        hdparm losetup lvconvert lvreduce lvremove lvresize mdadm mkdosfs mke2fs mkfs mkfs.* mkntfs
        mkswap nbd-client newfs* nvme nwipe parted pvcreate pvremove scrub sfdisk sg_format sgdisk
        umount vgreduce vgremove wipe wipefs zfs zpool""",
    "editing": """awk gawk gojq gsed jq mawk nawk perl ruby sed yq""",
    "elixir": """elixir mix rebar3""",
    "gh": """gh""",
    "git_local": """git""",
    "git_losses": """bfg git git-filter-repo""",
    "git_reads": """git""",
    "go": """go gofmt gofumpt goimports golangci-lint goreleaser govulncheck staticcheck""",
    "java": """gradle gradlew java javac javap mvn mvnw""",
    "javascript": """astro ava biome bun changeset deno eslint jest jsr knip lerna mocha next ng
        node npm npx nuxt nx oxfmt oxlint playwright pnpm prettier rollup stylelint svelte-check tsc
        tsgo tsup turbo vite vitest vsce vue-tsc webpack yarn""",
    "machine": """arch cal date df free getconf groups hostname id locale logname lsb_release lsblk
        lscpu lsmem lsof netstat nproc pgrep pidof ps pstree ss sw_vers tty uname uptime users
        vmstat w whereis which who whoami""",
    "naming": """* alembic az bash bun bunx composer deno django-admin elixir flask fly flyctl
        gcloud gh git gmake go gradle gradlew hatch heroku inv invoke just make mise mix mkdir mvn
        mvnw node npm npx nx pdm perl php pip pipenv pixi pm2 pnpm pnpx poe poetry prisma pulumi
        pypy python rake ruby rye sh task ts-node tsx turbo uv uvx vault yarn zsh""",
    "network": """az curl curlie glab gpg http https nsupdate ssh ssh-keygen wget xh xhs""",
    "other_languages": """composer dart dotnet flutter pest php phpstan phpunit sbt swift zig""",
    "publishing": """buildah dart docker dotnet flutter gh helm nerdctl nuget oras pod podman""",
    "python": """bandit basedpyright black coverage doctest flake8 flit hatch inv invoke isort
        maturin mkdocs mypy nox pdm pip pipenv pipx poe poetry py.test pycodestyle pydocstyle
        pyflakes pylint pyrefly pyright pytest python ruff rye tox twine ty unittest uv vulture""",
    "reading": """b2sum base32 base64 basename bat batcat bzcat cat cksum cmp column comm cut diff
        dir dirname du expand expr factor file fmt fold gzcat hd head hexdump iconv join less ls md5
        md5sum more nl numfmt od paste pr readlink realpath rev seq sha1sum sha224sum sha256sum
        sha384sum sha512sum shasum shuf sleep sort stat strings sum tac tail tr tree unexpand uniq
        vdir wc xxd xzcat zcat zstdcat""",
    "ruby": """brakeman bundle gem rails rake rspec rubocop ruby srb standardrb steep""",
    "rust": """cargo gem rustc rustfmt rustup""",
    "searching": """ack ag egrep fd fdfind fgrep find grep rg rgrep zegrep zfgrep zgrep""",
    "services": """* apache2ctl apachectl apk apt apt-get brew caddy crontab delgroup deluser dnf
        dpkg fuser groupdel halt history ifconfig init invoke-rc.d ip ip6tables* iptables*
        journalctl kill killall killall5 launchctl nc ncat netcat nft nginx pacman passwd pkill
        poweroff rc-service reboot rpm service setenforce shutdown snap sv systemctl telinit tmux
        ufw userdel usermod yum zypper""",
    "shell": """! %* . : [ [[ ]] alias bg bind break caller case cat cd command compgen complete
        compopt continue coproc declare disown do done echo elif else enable esac eval exec exit
        export false fc fg fi for function getopts hash history if in jobs let local logout mapfile
        popd printf pushd pwd read readarray readonly return select set shift shopt source suspend
        tee test then trap true type typeset ulimit umask unalias unset until wait while { }""",
    "sql": """* beeline clickhouse clickhouse-client cqlsh cypher-shell duckdb influx litecli
        mariadb mycli mysql mysqlsh pgcli presto psql python rails snowsql spark-sql sqlcmd sqlite
        sqlplus trino usql""",
    "tasks": """actionlint bazel bazelisk codespell gmake hadolint just make markdownlint mise
        pre-commit shellcheck shfmt task yamllint""",
    "transfers": """7z 7za 7zz aws azcopy curl docker gsutil kubectl podman rclone scp wget""",
    "verbs": """* apropos bash bun bundle cargo composer dotnet gmake gradle gradlew influx just
        make man mise mix mvn mvnw node npm pdm php pnpm poetry python rails rake ruby sh task tldr
        tput tsx uv whatis yarn""",
    "version_control": """bzr fossil hg jj p4 sl svn""",
    "wrappers": """R Rscript aria2c ash awk bash builtin bun bundle bunx busybox caffeinate chronic
        chroot chrt command conda csh curl dash deno doas docker docker-compose elixir env expect
        fetch fish flock gawk gdb git git-* hatch http https ionice ipython irb java julia ksh
        kubectl ltrace lua luajit mamba mawk micromamba mksh nawk nerdctl nice node nodejs nohup npm
        npx nsenter nu oc osascript parallel pdm perl php pipenv pipx pixi pkexec pnpm pnpx podman
        poetry powershell pwsh py pypy python rbash ruby runuser rye screen script sed setsid sh ssh
        stdbuf strace su sudo taskset tclsh tcsh time timeout tmux ts-node tsx unbuffer unshare uv
        uvx watch wget xargs xh yarn zsh""",
    "writing": """chattr chgrp chmod chown cp dd del-cli dos2unix install link ln mkdir mkfifo
        mktemp mv rimraf rm rmdir rmtree setfacl shred split sponge srm tee touch trash trash-put
        truncate unix2dos unlink wipe""",
}
