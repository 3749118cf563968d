"""Archives as the gateway serves them to pods."""

import io
import tarfile


def archive(*members):
    """Each member is a name, then its bytes, the target of its link, or another type and its target."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        for name, content in members:
            member = tarfile.TarInfo(name)
            if not isinstance(content, bytes):
                member.type, member.linkname = (
                    (tarfile.SYMTYPE, content) if isinstance(content, str) else content
                )
                tar.addfile(member)
            else:
                member.size = len(content)
                tar.addfile(member, io.BytesIO(content))
    return buffer.getvalue()
