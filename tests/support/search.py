"""Stand-ins for Semantic Scholar and Exa. They ignore date filters, as the gateway must not rely on them."""

from aiohttp import web

KEY = "search-key"


def paper(number, **changes):
    return {
        "paperId": f"{number:040x}",
        "url": f"https://www.semanticscholar.org/paper/{number:040x}",
        "title": f"Paper {number}",
        "abstract": None,
        "year": 2020,
        "publicationDate": "2020-05-01",
        "authors": [{"authorId": None, "name": "The Authors"}],
        "externalIds": {"CorpusId": number},
        "openAccessPdf": {"url": "", "status": None},
    } | changes


def page(number, **changes):
    url = f"https://example.net/{number}"
    fields = {"id": url, "url": url, "title": f"Page {number}", "text": "Words."}
    return fields | {"publishedDate": "2020-05-01T10:00:00.000Z"} | changes


class Services:
    """`faults` are answered first: each is a response, or None to drop the connection."""

    def __init__(self):
        self.papers, self.pages, self.faults, self.requests = [], [], [], []
        self.cost = {"costDollars": {"total": 0.005}}
        self.app = web.Application(middlewares=[self._guard])
        self.app.router.add_get("/graph/v1/paper/search", self._papers)
        self.app.router.add_post("/search", self._pages)

    @web.middleware
    async def _guard(self, request, handler):
        self.requests.append(await request.json() if request.can_read_body else dict(request.query))
        if self.faults:
            if (fault := self.faults.pop(0)) is None:
                request.transport.close()
            return web.Response() if fault is None else fault
        if request.headers.get("x-api-key") != KEY:
            raise web.HTTPForbidden
        return await handler(request)

    async def _papers(self, request):
        if int(request.query["limit"]) > 100:
            raise web.HTTPBadRequest
        found = [] if "-" in request.query["query"] else self.papers[: int(request.query["limit"])]
        return web.json_response({"total": len(found), "offset": 0} | ({"data": found} if found else {}))

    async def _pages(self, request):
        return web.json_response({"results": self.pages[: self.requests[-1]["numResults"]]} | self.cost)
