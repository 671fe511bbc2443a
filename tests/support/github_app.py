"""A mock of GitHub's exchange of an app's JWT for an installation token, from GitHub's docs."""

import json
import time

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support.servers import reply

APP_ID, INSTALLATION_ID, TOKEN = "12", "34", "ghs_made-up-token"


class GitHubApp:
    """From now on, the host wants this app's token. It serves the API as GitHub Enterprise does."""

    def __init__(self, host):
        self._key = rsa.generate_private_key(65537, 2048)
        self.private_key = self._key.private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.TraditionalOpenSSL,
            serialization.NoEncryption(),
        ).decode()
        self.tokens_given = 0
        host.login, host.intercept = f"x-access-token:{TOKEN}", self._answer

    def _answer(self, handler):
        if not handler.path.startswith("/api/v3/"):
            return False
        wanted = ("POST", f"/api/v3/app/installations/{INSTALLATION_ID}/access_tokens")
        if not self._is_valid(handler.headers["Authorization"].removeprefix("Bearer ")):
            reply(handler, 401, b'{"message": "Bad credentials"}')
        elif (handler.command, handler.path) != wanted:
            reply(handler, 404, b'{"message": "Not Found"}')
        else:
            self.tokens_given += 1
            reply(handler, 201, json.dumps({"token": TOKEN}).encode())
        return True

    def _is_valid(self, token):
        required = {"require": ["iat", "exp", "iss"]}
        try:
            claims = jwt.decode(token, self._key.public_key(), ["RS256"], required, issuer=APP_ID)
        except jwt.PyJWTError:
            return False
        return claims["exp"] <= time.time() + 600
