"""`flumi ui`: a front on `flumi.cluster` and `flumi.views` for a browser.

The server renders every page whole. static/live.js fetches the page again each second, and applies
the difference. So there is one way to build a page, and it works without that script too.
"""
