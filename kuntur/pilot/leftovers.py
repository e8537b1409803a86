"""The last step of `kuntur down`, if the gridmanager has left blocks behind."""

import os
import pwd
import subprocess
import sys

from daemoncore.folder import PoolFolder


def cancel_leftovers(folder: PoolFolder) -> bool:
    """Root runs no command that the pool's account has stored, but leaves it to that account."""
    owner, user, group, groups = os.stat(folder.private), None, None, None
    environment = dict(os.environ)
    if owner.st_uid != os.geteuid():
        user, group, name = owner.st_uid, owner.st_gid, pwd.getpwuid(owner.st_uid).pw_name
        groups = os.getgrouplist(name, group)
        environment |= {"USER": name, "LOGNAME": name, "HOME": str(folder.private)}
    sys.stdout.flush()
    return not subprocess.call(
        [sys.executable, "-P", "-m", "gridmanager.pilots.sweep", str(folder.path)],
        stdin=subprocess.DEVNULL,
        cwd=folder.path,
        env=environment,
        start_new_session=user is not None,
        user=user,
        group=group,
        extra_groups=groups,
    )
