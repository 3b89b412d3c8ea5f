"""Getting a published file: from the cache, from a mirror, or from its publisher."""

import os
import shutil
import string
import time
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote, urlsplit

import requests
from urllib3.exceptions import HTTPError

from edgemark.common.digests import digest
from edgemark.common.disk import writing_in
from edgemark.common.errors import InputError
from edgemark.common.locks import lock
from edgemark.common.parameters import flag
from edgemark.common.progress import progress
from edgemark.graph.derived import stand_in, writable
from edgemark.graph.formats.text import plain_name
from edgemark.graph.size import amount

ATTEMPTS = 4
FIRST_PAUSE_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 60
_TIMEOUTS = (10, 60)
_PRINTABLE = f"{string.punctuation} "
_PASSING_FAULTS = (408, 429, 500, 502, 503, 504)


class Unreachable(InputError):
    """A published file could not be had this time."""


class _TryAgain(Exception):
    def __init__(self, cause: str, pause: float = 0) -> None:
        super().__init__(cause)
        self.pause = pause


@dataclass(frozen=True)
class Network:
    """A mirror, a folder or a URL, replaces the publishers: what it lacks is not looked for elsewhere."""

    offline: bool = False
    mirror: str | None = None

    @classmethod
    def configured(cls, offline: object = None, mirror: object = None) -> "Network":
        """From these settings, and from the environment for those that are None."""
        if offline is None:
            offline = os.environ.get("EDGEMARK_OFFLINE") or False
        mirror = str(mirror or os.environ.get("EDGEMARK_MIRROR") or "")
        if mirror and not is_url(mirror) and not Path(mirror).expanduser().is_dir():
            raise InputError(f"the mirror '{mirror}' is neither a folder nor an http(s) URL")
        return cls(flag("offline", offline), mirror or None)

    def address(self, url: str) -> str:
        return f"{self.mirror.rstrip('/')}/{upstream_name(url)}" if self.mirror else url


def is_url(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


def upstream_name(url: str) -> str:
    return PurePosixPath(unquote(urlsplit(url).path)).name.lstrip(".") or "download"


def cached_file(url: str, downloads: Path, first_bytes: int | None = None) -> Path:
    """Files that are published side by side are cached side by side."""
    address = urlsplit(url)
    folder = digest(address.netloc, address.path.rpartition("/")[0], address.query, first_bytes)
    path = downloads / folder / upstream_name(url)
    return stand_in(path) if stand_in(path).exists() else path


def fetch(url: str, downloads: Path, network: Network, first_bytes: int | None = None) -> Path:
    """The local path of the file published at `url`. A file in a mirror folder is read where it is."""
    path = cached_file(url, downloads, first_bytes)
    if path.exists():
        return path
    if network.mirror and not is_url(network.mirror):
        return _in_folder(Path(network.mirror).expanduser(), path.name)
    if not (is_url(url) or network.mirror):
        raise Unreachable(f"{url} has no public address, and needs a mirror")
    if network.offline:
        raise Unreachable("not downloaded yet, and edgemark is offline")
    path = writable(path)
    with writing_in(downloads), lock(path.parent / ".lock"):
        if not path.exists():
            _download(network.address(url), path, first_bytes)
    return path


def address_fault(url: str, network: Network) -> str:
    """Why the file could not be fetched now, or nothing. Only the answer's headers are read."""
    try:
        if network.mirror and not is_url(network.mirror):
            _in_folder(Path(network.mirror).expanduser(), upstream_name(url))
        elif network.offline:
            return "edgemark is offline"
        else:
            with _get(network.address(url), {}) as response:
                _check(response)
    except (Unreachable, _TryAgain, requests.RequestException) as error:
        return str(error)
    return ""


def _in_folder(mirror: Path, name: str) -> Path:
    unpacked = plain_name(Path(name)).name
    found = [Path(folder, file) for folder, _, files in os.walk(mirror) for file in {name, unpacked} & set(files)]
    if not found:
        raise Unreachable(f"the mirror has no {name}")
    return min(found, key=lambda path: (path.name != name, path))


def _download(url: str, path: Path, first_bytes: int | None) -> None:
    partial = path.with_name(f".{path.name}.partial")
    failures = 0
    while True:
        had = _size(partial)
        try:
            _continue_download(url, partial, first_bytes)
            partial.replace(path)
            return
        except _TryAgain as fault:
            # An attempt that got further is no failure: a large file may take many.
            failures += _size(partial) <= had
            if failures == ATTEMPTS:
                raise Unreachable(f"{urlsplit(url).hostname} failed {ATTEMPTS} times: {fault}") from None
            time.sleep(min(max(fault.pause, FIRST_PAUSE_SECONDS * 2 ** (failures - 1)), LONGEST_PAUSE_SECONDS))


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _continue_download(url: str, partial: Path, first_bytes: int | None) -> None:
    # If-Range makes the server send the whole file again when it has changed. Without it, parts of two might be joined.
    version = partial.with_suffix(".version")
    if not _size(version):
        partial.unlink(missing_ok=True)
    headers = {"Accept-Encoding": "identity"}
    if _size(partial) or first_bytes:
        headers["Range"] = f"bytes={_size(partial)}-{first_bytes - 1 if first_bytes else ''}"
        headers |= {"If-Range": version.read_text()} if _size(partial) else {}
    try:
        with _get(url, headers) as response:
            _check_range(response, partial, headers.get("If-Range"))
            _check(response)
            resumed = response.status_code == 206
            length = int(response.headers.get("Content-Length", 0))
            length = min(length, first_bytes) if first_bytes else length
            free = shutil.disk_usage(partial.parent).free
            if length > free:
                raise Unreachable(f"it takes {amount(length)}, and only {amount(free)} of disk are free")
            with partial.open("ab" if resumed else "wb") as file, progress(f"Downloading {upstream_name(url)}") as bar:
                if not file.tell():
                    version.write_text(_strong_validator(response))
                bar.done, bar.total = file.tell(), length and file.tell() + length
                # As sent: some servers label a .gz file as a compressed transfer, and requests would unpack it.
                for piece in response.raw.stream(2**16, decode_content=False):
                    bar.done += file.write(piece[: first_bytes and first_bytes - bar.done])
                    if bar.done == first_bytes:  # The server may have ignored the range.
                        break
    except (requests.ConnectionError, requests.Timeout, HTTPError) as error:
        raise _TryAgain(f"the connection failed or was cut ({type(error).__name__})") from error
    except requests.RequestException as error:
        # Its text has the address, which may hold a password, and this message goes into records.
        raise Unreachable(f"{upstream_name(url)}: the request failed ({type(error).__name__})") from error
    version.unlink()


def _get(url: str, headers: dict[str, str]) -> requests.Response:
    try:
        return requests.get(url, headers=headers, stream=True, timeout=_TIMEOUTS)
    except requests.exceptions.SSLError as error:
        if "certificate" not in str(error).lower():  # A handshake may be cut like any transfer.
            raise
        advice = "where a proxy signs it, set REQUESTS_CA_BUNDLE to the file of your site's certificates"
        raise Unreachable(f"the certificate of {urlsplit(url).hostname} cannot be verified; {advice}") from error


def _strong_validator(response: requests.Response) -> str:
    """What If-Range may hold, or nothing: no weak tag, and a date only without a tag (RFC 9110, 13.1.5 and 8.8.2.2)."""
    if tag := response.headers.get("ETag"):
        return "" if tag.startswith("W/") else quote(tag, _PRINTABLE)
    with suppress(KeyError, ValueError, TypeError):
        modified, sent = (parsedate_to_datetime(response.headers[name]) for name in ("Last-Modified", "Date"))
        if (sent - modified).total_seconds() >= 1:
            return quote(response.headers["Last-Modified"], _PRINTABLE)
    return ""


def _check_range(response: requests.Response, partial: Path, validator: str | None) -> None:
    """A server may honour a range and ignore its condition."""
    changed = validator and _strong_validator(response) not in (validator, "")
    misplaced = not response.headers.get("Content-Range", "").startswith(f"bytes {_size(partial)}-")
    if response.status_code == 416 or (response.status_code == 206 and (misplaced or changed)):
        partial.unlink(missing_ok=True)
        raise _TryAgain("the server would not resume")


def _check(response: requests.Response) -> None:
    answer = f"HTTP {response.status_code} {response.reason}"
    if response.status_code in _PASSING_FAULTS:
        pause = response.headers.get("Retry-After", "")
        raise _TryAgain(answer, int(pause) if pause.isdecimal() else 0)
    if response.status_code not in (200, 206):
        raise Unreachable(f"{upstream_name(response.url)}: the server answered {answer}")
    if response.headers.get("Content-Type", "").startswith("text/html"):
        raise Unreachable(f"{upstream_name(response.url)}: the server answered with a web page instead of the file")
