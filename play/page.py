"""This module serves the site's files from memory, with gzip, caching and a security policy."""

import asyncio
import gzip
import hashlib
import html
import re
from collections.abc import Mapping
from pathlib import PurePosixPath

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from ytrain.export.site import INDEX
from ytrain.play.addresses import is_loopback

_POLICY = (
    "default-src 'self'",
    "script-src 'self' 'wasm-unsafe-eval'",
    "img-src 'self' data: blob:",
    "object-src 'none'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Referrer-Policy": "no-referrer",  # The page's URL may hold an invitation.
    "X-Content-Type-Options": "nosniff",
}
# The system's table of MIME types is not used, as on Windows it can give text/plain for a script.
_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".json": "application/json",
    ".mjs": "text/javascript",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".txt": "text/plain",
    ".wasm": "application/wasm",
}
# The first tag tells the page that it came from this server and not from a static host. The second
# tells it that the server evaluates positions for it.
_SERVER_MARK = b'<meta name="ytrain-server">'
_EVALUATES_MARK = b'<meta name="ytrain-evaluates">'
_ACCEPTS_GZIP = re.compile(r"\bgzip\b(?!\s*;\s*q=0(\.0*)?\s*(,|$))", re.IGNORECASE)


class _File:
    def __init__(self, name: str, content: bytes) -> None:
        self.content = content
        self.type = _TYPES.get(PurePosixPath(name).suffix, "application/octet-stream")
        self.tag = f'"{hashlib.sha256(content).hexdigest()[:24]}"'
        # Vite puts a hash of the content into each name under assets/. The content under such a
        # name never changes, so browsers may cache it for a long time.
        lasting = name.startswith("assets/")
        self.caching = "public, max-age=31536000, immutable" if lasting else "no-cache"
        self._compressed: bytes | None = None
        self._compressing = asyncio.Lock()

    async def compressed(self) -> bytes:
        async with self._compressing:
            # A thread does the work, or games would wait while the large WASM runtime is
            # compressed.
            if self._compressed is None:
                self._compressed = await asyncio.to_thread(gzip.compress, self.content, 5)
        return self._compressed


class Page:
    def __init__(
        self, files: Mapping[str, bytes], shared: str | None = None, evaluates: bool = False
    ) -> None:
        """Prepare the files, and add to the index page the tags that describe this server.

        `shared` is the server's URL for other computers. It is added only to the page that a
        browser on this computer receives. `evaluates` says whether the server evaluates positions
        for the page.
        """

        def index(mark: bytes) -> _File:
            marks = _SERVER_MARK + _EVALUATES_MARK * evaluates + mark
            return _File(INDEX, files[INDEX].replace(b"</head>", marks + b"</head>", 1))

        self._files = {name: _File(name, data) for name, data in files.items()}
        self._files[INDEX] = index(b"")
        mark = f'<meta name="ytrain-url" content="{html.escape(shared)}">' if shared else ""
        self._own_files = self._files | {INDEX: index(mark.encode())}

    async def respond(self, request: Request) -> Response:
        own = request.client and is_loopback(request.client.host)
        file = (self._own_files if own else self._files).get(request.path_params["name"] or INDEX)
        if file is None:
            return PlainTextResponse("Not found", 404, _HEADERS)
        headers = _HEADERS | {
            "Cache-Control": file.caching,
            "ETag": f"W/{file.tag}",  # The tag is weak, as gzipped and plain replies share it.
            "Vary": "Accept-Encoding",
        }
        if file.tag in request.headers.get("if-none-match", ""):
            return Response(None, 304, headers)
        if _ACCEPTS_GZIP.search(request.headers.get("accept-encoding", "")):
            headers["Content-Encoding"] = "gzip"
            return Response(await file.compressed(), 200, headers, file.type)
        return Response(file.content, 200, headers, file.type)
