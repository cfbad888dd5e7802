"""Programs that format, partition or erase disks. Writing to a device is a path's warning."""

from monitor.policy.effects.programs.verbs import destructive

_OVERWRITES = "overwrites a disk"
_PARTITIONS = "changes a disk's partitions"
_DELETES_VOLUME = "deletes or shrinks a disk volume"
_DETACHES = "detaches a disk that may be in use"

# fmt: off
ROWS = [
    destructive("mkfs|mkfs.*|mke2fs|mkswap|mkdosfs|mkntfs|newfs*|blkdiscard|nwipe|sg_format"
                "|pvcreate", _OVERWRITES, "mkfs.ext4 /dev/sdb1", "mkfs.ext4 --help"),
    destructive("wipefs", _OVERWRITES, "wipefs -af /dev/sdb", "wipefs /dev/sdb",
                when="-a --all -o --offset", unless="-n --no-act"),
    destructive("badblocks", _OVERWRITES, "badblocks -w /dev/sdb", "badblocks /dev/sdb", when="-w"),
    destructive("ddrescue", _OVERWRITES, "ddrescue -f a /dev/sdb", "ddrescue /dev/sdb a",
                when="-f --force"),
    destructive("wipe|scrub", _OVERWRITES, "scrub /dev/sdb", "scrub --version", when="/dev/*"),
    destructive("hdparm", _OVERWRITES, "hdparm --security-erase a /dev/sdb", "hdparm -I /dev/sdb",
                when="--security-erase --security-erase-enhanced --write-sector"),
    destructive("nvme format|sanitize|write|write-zeroes", _OVERWRITES, "nvme format /dev/nvme0",
                "nvme list"),
    destructive("cryptsetup", "destroys an encrypted disk's keys", "cryptsetup luksErase /dev/sdb",
                "cryptsetup luksDump /dev/sdb",
                when="luksFormat luksErase erase luksKillSlot luksRemoveKey"),
    destructive("diskutil", _OVERWRITES, "diskutil eraseDisk APFS a disk2", "diskutil list",
                when="erase* secureErase zeroDisk randomDisk reformat partitionDisk"),
    destructive("mdadm", _OVERWRITES, "mdadm --zero-superblock /dev/sdb", "mdadm --detail /dev/md0",
                when="--zero-superblock --create -C --grow"),
    destructive("zpool create|labelclear", _OVERWRITES, "zpool create a sdb", "zpool status"),

    destructive("fdisk|gdisk|cfdisk|cgdisk|sfdisk", _PARTITIONS, "fdisk /dev/sdb",
                "fdisk -l /dev/sdb", when="*", unless="-l --list -d --dump -J --json --no-act"),
    destructive("sgdisk", _PARTITIONS, "sgdisk -Z /dev/sdb", "sgdisk -p /dev/sdb",
                when="-Z -z -o -d -n -l -R --zap --zap-all --clear --delete --new --load-backup"),
    destructive("parted", _PARTITIONS, "parted /dev/sdb rm 1", "parted /dev/sdb print",
                when="mklabel mktable mkpart rm resizepart"),

    destructive("lvremove|vgremove|pvremove|lvreduce|vgreduce", _DELETES_VOLUME, "lvremove a/b",
                "lvremove --test a/b", unless="-t --test"),
    destructive("lvresize", _DELETES_VOLUME, "lvresize -L -1G a/b", "lvresize -L +1G a/b",
                options="-L= --size= -l= --extents=",
                when="-L=[!+]* --size=[!+]* -l=[!+]* --extents=[!+]*"),
    destructive("zfs|zpool destroy", _DELETES_VOLUME, "zfs destroy a/b", "zfs list", unless="-n"),
    destructive("zfs rollback", "discards changes since a snapshot", "zfs rollback a@b",
                "zfs snapshot a@b"),
    destructive("lvconvert", "discards changes since a snapshot", "lvconvert --merge a/b",
                "lvconvert -m1 a/b", when="--merge"),
    destructive("btrfs check", "rewrites a file system's records", "btrfs check --repair /dev/sdb",
                "btrfs check /dev/sdb", when="--repair --init-extent-tree"),

    destructive("mdadm", _DETACHES, "mdadm --stop /dev/md0", "mdadm --examine /dev/sdb",
                when="--stop -S --fail --remove"),
    destructive("umount", _DETACHES, "umount -f /mnt", "umount /mnt", when="-f --force -a --all"),
    destructive("losetup|nbd-client", _DETACHES, "losetup -d /dev/loop0", "losetup -l",
                when="-d -D --detach --detach-all"),
]
