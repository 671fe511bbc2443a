import pytest

from kube.proxies import proxy_for


@pytest.mark.parametrize(
    ("url", "proxied"),
    [
        ("https://127.0.0.1:6443", False),
        ("https://[::1]:6443", False),
        ("https://10.96.0.1", False),
        ("https://api.internal.test", False),
        ("https://api.example.test", True),
        ("https://192.0.2.1", True),
    ],
)
def test_proxy_settings_are_read_as_kubectl_reads_them(url, proxied, monkeypatch):
    monkeypatch.setenv("https_proxy", "http://proxy.test")
    monkeypatch.setenv("no_proxy", "10.0.0.0/8, .internal.test")
    assert proxy_for(url) == ("http://proxy.test" if proxied else None)
