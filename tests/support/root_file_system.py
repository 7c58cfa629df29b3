"""Run a Dockerfile's steps, and then other commands, in a chroot. No container engine or image registry is needed."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from commands import run_command

ENVIRONMENT_FILE = ".environment"  # the assignments of the ENV instructions
# A build behind a proxy needs the host's certificates and these variables.
HOST_CERTIFICATES = Path("/usr/local/share/ca-certificates")
PROXY_VARIABLES = r"(?i)(https?|no)_proxy|SSL_CERT_FILE|PIP_CERT|REQUESTS_CA_BUNDLE"
# The mounts are in a private namespace, and end with the command.
MOUNT_SCRIPT = """
root=$1 mode=$2 home=$3
shift 3
mount --bind -o "$mode" "$root" "$root"
for directory in /dev /proc /sys; do mount --rbind $directory "$root$directory"; done
if [ "$home" ]; then mount --bind "$home" "$root/mnt" && mount -t tmpfs tmpfs "$root/tmp"; fi
exec "$@"
"""


def run_dockerfile(context, root):
    """Run the steps of the Dockerfile in `context`, which create the file system `root`."""
    lines = (context / "Dockerfile").read_text().replace("\\\n", "").splitlines()
    for line in (line for line in lines if line and not line.startswith("#")):
        print(line, flush=True)
        match line.split(maxsplit=1):
            case "FROM", base_image:
                create_debian_root(root, suite=base_image.rpartition("debian:")[2].removesuffix("-slim"))
            case "RUN", command:
                run_build_step(root, command)
            case "COPY", paths:
                source, destination = paths.split()
                run_command("cp", "--recursive", context / source, f"{root}{destination}")
            case "ENV", assignment:
                with (root / ENVIRONMENT_FILE).open("a") as file:
                    print(assignment, file=file)
            case instruction, _:
                assert instruction in {"ARG", "CMD"}


def create_debian_root(root, suite):
    run_command("debootstrap", "--variant=minbase", suite, root)
    (root / ENVIRONMENT_FILE).write_text("PATH=/usr/sbin:/usr/bin\n")
    shutil.copytree(HOST_CERTIFICATES, f"{root}{HOST_CERTIFICATES}", dirs_exist_ok=True)


def run_build_step(root, shell_command):
    variables = [f"{name}={value}" for name, value in os.environ.items() if re.fullmatch(PROXY_VARIABLES, name)]
    command = ["unshare", "--mount", "sh", "-ec", MOUNT_SCRIPT, "sh", root, "rw", "", "chroot", root]
    command += ["env", "--ignore-environment", "HOME=/root", *variables, *read_variables(root)]
    subprocess.run([*command, "sh", "-c", shell_command], check=True)


def run_as_user(root, user_id, home, *arguments):
    """Run a command as Apptainer would on a compute node: `root` is read-only, and there is no network."""
    command = ["unshare", "--mount", "--net", "sh", "-ec", MOUNT_SCRIPT, "sh", root, "ro", home]
    command += ["chroot", f"--userspec={user_id}:{user_id}", root]
    command += ["env", "--ignore-environment", "--chdir=/mnt", "HOME=/mnt", *read_variables(root)]
    return run_command(*command, *arguments)


def read_variables(root):
    return (root / ENVIRONMENT_FILE).read_text().splitlines()
