"""Walk a dashboard in a browser, as a person would who follows every kind of link."""

import re
from collections import deque
from urllib.parse import parse_qsl, urlsplit

NARROW = {"width": 360, "height": 640}
LINKS = """() => [...document.querySelectorAll("a[href]:not(svg a), button[formaction]")]
    .map(element => element.href ?? element.formAction)"""
BROKEN_IMAGES = """() => Promise.all([...document.images].filter(image => image.src).map(image => {
    image.loading = "eager";
    return image.decode().then(() => 0, () => 1);
}))"""


def watch(page, base_url):
    """A list that fills with console errors and with requests that leave `base_url`."""
    faults = []

    def requested(request):
        if not request.url.startswith((base_url, "data:")):
            faults.append(f"{page.url} asks for {request.url}")

    page.on("request", requested)
    page.on("console", lambda message: message.type == "error" and faults.append(f"{page.url}: {message.text}"))
    page.on("pageerror", lambda error: faults.append(f"{page.url}: {error}"))
    return faults


def overflows(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


def walk_every_page(browser, login_link):
    """The URLs visited: for each project, every page and filter, a task from each filter, and every download.

    Fails on a console error, a request to another host, a dead link, a broken image, or a page wider than its window.
    """
    base_url = login_link.partition("?")[0].rstrip("/") + "/"
    context = browser.new_context(viewport=NARROW)
    page = context.new_page()
    context.request.get(login_link)
    faults, visited, queue, seen = watch(page, base_url), [], deque([base_url]), _kinds(base_url, base_url)
    try:
        while queue:
            visited.append(url := queue.popleft())
            is_file = any(part in url for part in ("/downloads/", "/feedback/", "/api/"))
            response = context.request.get(url) if is_file else page.goto(url)
            assert response.status == 200, f"{url} answers {response.status}"
            if is_file:
                continue
            assert not any(page.evaluate(BROKEN_IMAGES)), f"{url} has a broken image"
            assert page.locator("h1").count() == 1, f"{url} lacks its one heading"
            assert not overflows(page), f"{url} is wider than a narrow window"
            for link in page.evaluate(LINKS):
                if link.startswith(base_url) and "#" not in link and not (kinds := _kinds(link, url)) <= seen:
                    seen |= kinds
                    queue.append(link)
    finally:
        context.close()
    assert not faults, "\n".join(faults)
    return visited


def _kinds(link, found_on):
    """What makes a link worth following. One that shares all its kinds with earlier links is not."""
    parts = urlsplit(link)
    path = re.sub(r"/(tasks|annotators)/.+", r"/\1/one", parts.path)
    query = parse_qsl(parts.query)
    if path.endswith("/tasks/one"):
        query += [(name, value) for name, value in parse_qsl(urlsplit(found_on).query) if name in ("status", "trait")]
    return {(path,), *((path, name, value if name in ("status", "trait", "question") else "") for name, value in query)}
